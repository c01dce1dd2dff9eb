import csv
import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import semicrf

LONG = "2 cups plain flour\n" * 8000
ROWS = [["007", "2 eggs, 3 cups milk", "-5"], ["008", "", "1e3"], ["", 'salt\r\n"fine"', ""], ["010", LONG, "NA"]]


def sheet(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def rows_of(text):
    csv.field_size_limit(10**7)
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_each_row_gives_one_row_with_its_fields_unchanged(run, model_folder, delimiter):
    text = sheet([["id", "body", "n"], *ROWS], delimiter=delimiter)
    header, *rows = rows_of(run("tag", model_folder, "a", "--text-column", "body", "--to", "csv", a=text))
    assert header == ["id", "body", "n", "AMOUNT", "FOOD", "PREPARATION", "UNIT"]
    assert [row[:3] for row in rows] == ROWS
    assert (rows[0][3], rows[1][3:]) == ("2 | 3", [""] * 4)
    records = [json.loads(line) for line in run("tag", model_folder, "a", "--text-column", "body").splitlines()]
    assert [[record[name] for name in header[:3]] for record in records] == ROWS


def test_json_lines_keep_every_value_exactly(run, model_folder):
    fields = '"id": "007", "big": 123456789012345678901234567890, "exact": 0.10000000000000000001, "f": "=1+1", '
    fields += '"deep": {"a": [1.50, null, true]}, "body": "2 eggs"'
    assert run("tag", model_folder, "a", "--text-column", "body", a=f"{{{fields}}}").startswith(f"{{{fields}, ")


def test_no_cell_runs_as_a_formula(run, model_folder):
    cells = ["=1+1", "@x", "+a", "-1+2", "\t=a", " =a", "-5", "+1.5", "-1,000", "-", "a=b"]
    text = json.dumps({"text": "=2 eggs", "=name": "", **{str(index): cell for index, cell in enumerate(cells)}})
    header, row = rows_of(run("tag", model_folder, "a", "--to", "csv", a=text))
    assert (header[1], row[0]) == ("'=name", "'=2 eggs")
    assert row[2:13] == [f"'{cell}" for cell in cells[:6]] + cells[6:]


def test_a_label_does_not_replace_a_column_of_its_name(run, model_folder):
    header, row = rows_of(run("tag", model_folder, "a.csv", "--to", "csv", a_csv="text,FOOD\n2 eggs,mine\n"))
    assert [(name, cell) for name, cell in zip(header, row, strict=True) if "FOOD" in name] == [
        ("FOOD", "mine"),
        ("FOOD_spans", "eggs"),
    ]


def test_readings_come_in_every_format(run, model_folder):
    def output(to):
        return run("tag", model_folder, "a", "--top-k", 3, "--to", to, a="2 eggs")

    readings = json.loads(output("jsonl"))["readings"]
    probabilities = [reading["probability"] for reading in readings]
    assert probabilities == sorted(probabilities, reverse=True)
    assert 0.5 < sum(probabilities) <= 1
    assert [span["text"] for span in readings[0]["spans"]] == ["2", "eggs"]
    assert [reading["probability"] for reading in json.loads(rows_of(output("csv"))[1][-1])] == probabilities
    assert "Reading 3" in output("html")
    assert len(output("terminal").splitlines()) == 4
    Path("out").write_text(output("conll"))
    assert Path("out").read_text().count("# reading") == 3
    assert semicrf.read("out")[0].tokens == ["2", "eggs"]


def test_a_whole_document_is_one_input(run, model_folder):
    (line,) = run("tag", model_folder, "a", "--from", "document", a=LONG).splitlines()
    record = json.loads(line)
    assert record["text"] == LONG
    assert record["spans"][-1]["end_char"] == len(LONG) - 1
    assert all(LONG[span["start_char"] : span["end_char"]] == span["text"] for span in record["spans"])


def test_the_name_of_the_output_gives_its_format(run, model_folder):
    run("tag", model_folder, "a", "-o", "out.csv.gz", a="2 eggs")
    assert rows_of(gzip.decompress(Path("out.csv.gz").read_bytes()).decode())[1][:3] == ["2 eggs", "2", "eggs"]
    run("tag", model_folder, "a", "-o", "out.html", a="2 <b>eggs</b>")
    assert "<b>" not in Path("out.html").read_text("utf-8")


def test_the_output_may_not_be_a_file_that_is_read(run, model_folder):
    Path("d").mkdir()
    Path("d/a.txt").write_text("2 eggs")
    Path("link").symlink_to("d/a.txt")
    assert "the input too" in run("tag", model_folder, "d", "-o", "link")
    assert "the input too" in run("tag", model_folder, "d", "-o", model_folder / "model.json")


def test_a_terminal_gets_colours_and_obeys_nothing_in_the_text(model_folder):
    ours, theirs = os.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    command = [sys.executable, "-m", "semicrf", "tag", model_folder]
    subprocess.run(command, input=b"2 eggs \x1b]0;title\x07", stdout=theirs, env=environment, check=True)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert shown.startswith("\x1b[36m[\x1b[1m2\x1b[22;2m AMOUNT ")
    assert "\\u001b" in shown
    assert "\x1b]" not in shown
    assert "\x07" not in shown
