import json
from xml.etree import ElementTree

import pytest
from scipy import stats
from typer import Typer
from typer.testing import CliRunner

from semicrf.cli.reproduce import reproduce
from semicrf.reproduce.runs import Scores
from semicrf.reproduce.tables import tables


def cells(text, *firsts):
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    return next(row[len(firsts) :] for row in rows if tuple(row[: len(firsts)]) == firsts)


def test_deviations_and_tests_need_three_seeds():
    f1 = {1: [90.0, 90.1, 90.2], 2: [91.0, 91.2], 3: [91.0, 91.1, 91.3], 5: [90.0, 91.0, 92.0], 6: [89.9, 90.9, 91.89]}
    text = tables({row: {seed: Scores(0, f, 0, {"1": f}) for seed, f in enumerate(f1[row])} for row in f1}, "fast")
    assert cells(text, "1", "cnn-blstm-crf") == ["3", "90.10 ± 0.10", "90.92 ± 0.08"]
    assert cells(text, "2", "cnn-blstm-gscrf")[:2] == ["2", "91.10"]
    welch = stats.ttest_ind(f1[3], f1[1], equal_var=False).pvalue
    assert cells(text, "HSCRF beats CRF", "3 over 1") == ["+1.03", "+0.18", f"{welch:.2g}", "borne out"]
    assert cells(text, "HSCRF beats GSCRF", "3 over 2")[2:] == ["", "too few seeds"]
    assert cells(text, "joint training helps", "5 over 3")[-1] == "not shown"
    assert cells(text, "joint decoding helps", "6 over 5")[-1] == "reversed"
    assert cells(text, "cnn-blstm-crf")[1:] == ["90.20", "90.92 ± 0.08", "91.04"]


@pytest.fixture
def run(example, tmp_path):
    (tmp_path / "vectors.txt").write_text("salt 1 0 0\neggs 0 1 0\n")
    app = Typer()
    app.command()(reproduce)
    files = [*[str(example)] * 3, "--vectors", str(tmp_path / "vectors.txt"), "-o", str(tmp_path / "out")]
    return lambda *options: CliRunner().invoke(app, [*files, "--threads", "1", *options])


def test_runs_add_up_in_a_folder_and_are_not_repeated(run, tmp_path):
    first = run("--rows", "4,6", "--seeds", "0", "--epochs", "1")
    assert "Run 1 of 1: cnn-blstm-jnt" in first.stderr
    second = run("--rows", "1,5", "--seeds", "0", "--epochs", "1")
    assert "Run 1 of 1: cnn-blstm-crf" in second.stderr
    saved = json.loads((tmp_path / "out" / "cnn-blstm-jnt-seed-0.json").read_text())["decoders"]["joint"]
    assert cells(second.stdout, "6", "cnn-blstm-jnt (joint)")[:2] == ["1", f"{saved['test']:.2f}"]
    assert (tmp_path / "out" / "tables.md").read_text("utf-8") == second.stdout
    assert ElementTree.parse(tmp_path / "out" / "table-4.svg").findall(".//{*}polyline")
    assert not [path for path in (tmp_path / "out").iterdir() if path.is_dir()]
    assert "differs in its epochs" in str(run("--rows", "1", "--epochs", "2").exception)


@pytest.mark.parametrize("rows", ["0", "13", "3-1", "", "a"])
def test_rows_that_the_paper_lacks_are_refused(run, rows):
    assert "expected numbers from 1 to 12" in str(run("--rows", rows).exception)
