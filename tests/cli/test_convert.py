from pathlib import Path

import semicrf

NESTED = '{"text": "Bank of Ulm", "label": [[0, 11, "ORG"], [8, 11, "LOC"]]}'


def test_through_brat_and_back(run, example, corpus):
    run("convert", example, "folder", "--to", "brat")
    run("convert", "folder", "back.conll.gz", "--to-scheme", "bilou")
    assert [s.fields() for s in semicrf.read("back.conll.gz")] == [s.fields() for s in corpus]
    assert "a new or empty folder" in run("convert", example, "folder", "--to", "brat")


def test_other_columns_are_kept(run):
    assert run("convert", "a", "-", "--to", "conll", a="Oslo NNP I-LOC\n") == "Oslo\tNNP\tB-LOC\n\n"


def test_a_refused_conversion_leaves_the_output_as_it_was(run):
    assert "--overlaps" in run("convert", "a", "out.conll", a=NESTED, out_conll="old")
    assert "the input too" in run("convert", "a", "a", "--to", "conll")
    assert "Choose one with --to" in run("convert", "a", "out.txt")
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a": NESTED, "out.conll": "old"}


def test_spans_that_are_given_up_are_counted(run):
    assert "Ulm\tI-ORG" in run("convert", "a", "-", "--to", "conll", "--overlaps", "longest", a=NESTED)
    assert "left out or took apart: 1." in run.printed.err
