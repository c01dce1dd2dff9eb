import json

TEST = "Oslo B-LOC\nwon O\n\nOslo B-ORG\nlost O\n\nOslo B-LOC\nwon O\n\nto O\nAda I-PER\nMarsh I-PER\n"


def test_each_problem_has_its_file_and_line(run):
    nested = '{"text": "Bank of Ulm", "label": [[0, 11, "ORG"], [8, 11, "LOC"]]}'
    found = json.loads(
        run("check", "a", "b", "--train", "c", "--json", a=TEST, b=nested, c="x O\n\nOslo B-X\nlost O\n")
    )
    assert (found["sentences"], found["tokens"], found["spans"]) == (5, 12, 6)
    assert found["lengths"] == {"1": 4, "2": 1, "3": 1}
    assert {(problem["kind"].split(",")[0], problem["file"], problem["line"]) for problem in found["problems"]} == {
        ("ill-formed tags", "a", 11),
        ("overlapping spans", "b", 1),
        ("duplicate sentences", "a", 7),
        ("sentences that are also in train", "a", 4),
        ("phrases under several labels", "a", 4),
    }
    assert "a:4: 'Oslo lost' is also at c:3, with other spans." in run("check", "a", "--train", "c")


def test_long_lists_are_cut_unless_all_are_asked_for(run):
    assert "and 4 more" in run("check", "a", a="x B-X\n\n" * 15)
    assert run("check", "a", "--all").count("is also at") == 14
    assert "Found no problems." in run("check", "a", a="x B-X\n")
