import json
import re

GOLD = "Ada B-PER\nMarsh I-PER\nleft O\n\nOslo B-LOC\n"


def test_the_published_sample_of_conlleval(run, data):
    table = run("score", data / "formats" / "conlleval-output.txt")
    rows = {line.split()[0]: line.split()[1:] for line in table.splitlines()}
    counts, total, *labels = (data / "formats" / "conlleval-result.txt").read_text().splitlines()
    tokens, gold, found, _ = re.findall(r"\d+", counts)
    accuracy, *scores = re.findall(r"\d+\.\d+", total)
    assert rows["all"] == [*scores, gold, found]
    assert f"{accuracy}% of {tokens} " in table
    for line in labels:
        row = rows[line.split(":")[0].strip()]
        assert [*row[:3], row[4]] == re.findall(r" ([\d.]+)", line)


def test_one_file_has_both_columns_of_tags(run):
    scores = json.loads(run("score", "a", "--json", a="Ada NNP B-PER B-PER\nleft VBD O O\nOslo NNP B-LOC O\n"))
    assert (scores["precision"], scores["recall"], scores["accuracy"]) == (1, 0.5, 2 / 3)
    assert "name both files" in run("score", "a", a=GOLD)
    assert "name both files" in run("score", "a", a="Ada NNP B-PER\nleft VBD O\n")


def test_files_that_do_not_line_up_are_refused_at_the_first_difference(run):
    message = run("score", "a", "b", a=GOLD, b="\n" + GOLD.replace("left", "saw").replace("Oslo", "Bodø"))
    assert message.startswith("a:3: ")
    assert message.endswith("'left' here, but 'saw' at b:4.")
    assert run("score", "a", "b", b=GOLD.partition("\n\n")[0]).endswith("the gold ones go on at a:5.")


def test_the_output_of_tag_scores_as_evaluate_does(run, model_folder, example):
    run("convert", example, "raw", "--to", "doccano")
    run("tag", model_folder, "raw", "-o", "out.jsonl")
    assert run("score", "raw", "out.jsonl", "--json") == run("evaluate", model_folder, "raw", "--json")


def test_training_data_and_another_system_add_to_the_scores(run, model_folder, example):
    files = {"a": GOLD, "b": GOLD.replace("B-LOC", "O"), "c": "Oslo B-LOC\n"}
    scores = json.loads(run("score", "a", "a", "--against", "b", "--train", "c", "--json", **files))
    assert [scores["phrases"][name]["gold"] for name in ("seen", "unseen")] == [1, 1]
    assert scores["comparison"]["other_f1"] == 2 / 3
    assert "The difference is +0.00" in run("evaluate", model_folder, example, "--against", model_folder)
    assert "the input too" in run("score", "a", "b", "--report", "b")
