import json
from pathlib import Path

import pytest

import semicrf
from semicrf import Sentence

NESTED = '{"text": "Bank of Oslo fell", "label": [[0, 12, "ORG"], [8, 12, "LOC"]]}\n'


def test_several_files_of_any_format_are_one_corpus(run):
    run(
        "train", "a", "b", "-o", "m", "--tag-column", "label", a="word label\nAda B-PER\n", b="word,label\nOslo,B-LOC\n"
    )
    assert semicrf.load("m").labels == ["LOC", "PER"]


@pytest.mark.parametrize(("kept", "labels"), [("longest", ["ORG"]), ("shortest", ["LOC"])])
def test_overlaps_stop_training_unless_told_which_to_keep(run, kept, labels):
    assert run("train", "a", "-o", "m", a=NESTED).startswith("a:1: the span 'Oslo' (LOC) overlaps 'Bank of Oslo' (ORG)")
    run("train", "a", "-o", "m", "--overlaps", kept)
    assert semicrf.load("m").labels == labels
    assert json.loads(run("evaluate", "m", "a", "--json"))["gold"] == 2


def test_folds_score_every_span_once_and_need_no_model_folder(run, example, corpus):
    scores = json.loads(run("train", example, "--folds", 3, "--json", "--report", "r.html"))
    assert scores["gold"] == sum(len(sentence.spans) for sentence in corpus)
    assert scores["gold"] == sum(part["gold"] for part in scores["phrases"].values())
    assert len(scores["folds"]) == 3
    assert 0.7 < min(scores["folds"]) <= scores["f1"] <= max(scores["folds"]) < 1
    assert [path.name for path in Path().iterdir()] == ["r.html"]


def test_the_report_of_a_run_has_its_dev_scores_and_curves(run, example):
    assert "need --dev or --folds" in run("train", example, "-o", "m", "--report", "r.html")
    assert "--output" in run("train", example)
    assert "FOOD" in run("train", example, "--dev", example, "-o", "m", "--report", "r.html")
    assert "Training: dev F1" in Path("r.html").read_text("utf-8")


def test_a_model_of_raw_text_gets_no_hint_from_the_gold_spans(run, example):
    run("convert", example, "raw.jsonl", "--to", "doccano")
    run("train", "raw.jsonl", "-o", "m")
    glued = '{"text": "2 cupsflour", "label": [[0, 1, "AMOUNT"], [2, 6, "UNIT"], [6, 11, "FOOD"]]}'
    labels = json.loads(run("evaluate", "m", "a", "--json", a=glued))["labels"]
    assert [labels[name]["correct"] for name in ("AMOUNT", "UNIT", "FOOD")] == [1, 0, 0]
    tagger = semicrf.load("m")
    assert tagger.tag(semicrf.read("a")[0]).tokens == ["2", "cupsflour"]
    assert tagger.tag(Sentence(["2", "cups", "flour"])).fields()["UNIT"] == ["cups"]
