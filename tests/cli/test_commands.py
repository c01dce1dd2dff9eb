import json
import os
import subprocess
import sys

import pytest

import semicrf

COMMAND = [sys.executable, "-m", "semicrf"]


def records(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize("model", ["linear", "cnn-blstm-hscrf"])
def test_train_then_evaluate(run, example, model):
    assert run("train", example, "--dev", example, "--output", "m", "--model", model, "--epochs", 5) == ""
    assert "epoch 5/5  loss" in run.printed.err
    assert "dev F1" in run.printed.err
    scores = json.loads(run("evaluate", "m", example, "--json"))
    assert min(scores["precision"], scores["recall"], scores["f1"], scores["labels"]["UNIT"]["f1"]) > 0.7
    rows = {line.split()[0]: line.split()[1:] for line in run("evaluate", "m", example).splitlines()}
    assert rows["FOOD"][2] == f"{100 * scores['labels']['FOOD']['f1']:.2f}"
    assert rows["all"][2] == f"{100 * scores['f1']:.2f}"


def test_each_line_of_standard_input_gives_one_record(model_folder):
    lines = ["  2 cups  plain flour", "", "3 eggs \u2028 ✓"]
    environment = {**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    result = subprocess.run(
        [*COMMAND, "tag", model_folder], input="\r\n".join(lines).encode(), capture_output=True, env=environment
    )
    tagged = records(result.stdout.decode())
    assert [record["text"] for record in tagged] == lines
    food = tagged[0]["spans"][2]
    assert (food["label"], food["start_char"], food["end_char"], food["start"], food["end"]) == ("FOOD", 10, 21, 2, 4)
    assert 0.5 < food["probability"] < 1


def test_columns_in_give_the_same_tokens_out(run, model_folder, example, corpus, tagger):
    run("tag", model_folder, "gold", "--output", "out.conll", gold=example.read_text())
    assert semicrf.read("out.conll") == list(tagger.tag_many(corpus))


@pytest.mark.parametrize(
    ("name", "text", "options", "tokens"),
    [
        ("a_txt", "Plan B\nVitamin B\n", [], [["Plan", "B"], ["Vitamin", "B"]]),
        ("a_txt", "eggs, beaten\n", ["--from", "tokens"], [["eggs,", "beaten"]]),
        ("a_conll", "2\neggs\n\nsalt\n", [], [["2", "eggs"], ["salt"]]),
        ("a_jsonl", '["New York", "x"]\n\n"a, b"\n{"tokens": []}\n', [], [["New York", "x"], ["a", ",", "b"], []]),
        ("a_txt", "", [], []),
    ],
)
def test_input_formats(run, model_folder, name, text, options, tokens):
    output = run("tag", model_folder, name.replace("_", "."), *options, **{name: text})
    assert [record["tokens"] for record in records(output)] == tokens


def test_a_records_other_fields_are_kept(run, model_folder):
    (record,) = records(run("tag", model_folder, "a", a='{"id": "007", "text": "2 eggs \\ud83d", "spans": [1]}'))
    assert (record["id"], record["text"], record["input_spans"], record["spans"][0]["text"]) == (
        "007",
        "2 eggs \ud83d",
        [1],
        "2",
    )


def test_a_failure_part_way_leaves_the_output_file_as_it_was(run, model_folder, tmp_path):
    lines = '{"text": "2 eggs"}\n' * 9000 + "{oops\n"
    assert run("tag", model_folder, "a.jsonl", "-o", "out", a_jsonl=lines, out="old").startswith("a.jsonl:9001: ")
    assert "the input too" in run("tag", model_folder, "out", "-o", "./out")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.jsonl", "out"]
    assert (tmp_path / "out").read_text() == "old"


def test_errors_name_their_cause(run, example, model_folder):
    assert run("train", "a", "-o", "m", a="\n") == "a: the corpus is empty. Expected a token and its tag on each line."
    assert run("train", "a", "-o", "m", a="x O\ny\nz B-A\n").startswith("a:2: 1 column")
    assert run("train", example, "--dev", "a", "-o", "m", a="x O\n\nx O\ny B-NEW\n").startswith(
        "a:4: the span (1, 2, 'NEW')"
    )
    assert "not a model" in run("train", example, "-o", ".")
    assert "The models are linear" in run("train", example, "-o", "m", "--model", "best")
    assert "no such model folder" in run("tag", "m", "a")
    assert "cannot be written" in run("tag", model_folder, "a", "-o", "nowhere/out")
    assert "a tab or a line break" in run("tag", model_folder, "a.jsonl", "--to", "conll", a_jsonl='["a\\tb"]')


def test_labels_reach_the_terminal_as_text(run, model_folder):
    assert "[red]\\u001b[2J" in run("evaluate", model_folder, "a", a="x B-[red]\x1b[2J\n")


def test_a_closed_pipe_ends_quietly(model_folder, tmp_path):
    (tmp_path / "a").write_text("2 eggs\n" * 50_000)
    with subprocess.Popen(
        [*COMMAND, "tag", model_folder, tmp_path / "a"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert b"eggs" in process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
