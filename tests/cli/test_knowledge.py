import json

import semicrf


def test_suspects_name_the_lines_of_planted_mistakes(run, example):
    lines = example.read_text().splitlines()
    wrong, missing = [number for number, line in enumerate(lines) if line.split() == ["tbsp", "B-UNIT"]][:2]
    lines[wrong], lines[missing] = lines[wrong].replace("UNIT", "AMOUNT"), lines[missing].replace("B-UNIT", "O")
    top = run("suspects", "data", "--top", "4", data="\n".join(lines)).splitlines()
    assert any(line.startswith(f"data:{wrong + 1}: ") and "AMOUNT -> UNIT" in line for line in top)
    assert any(line.startswith(f"data:{missing + 1}: ") and "no span -> UNIT" in line for line in top)


def test_constraints_and_thresholds_are_options_of_tag(run, model_folder):
    def tag(*options):
        return list(
            map(
                json.loads,
                run("tag", model_folder, "in", *options, **{"in": "2 cups salt\nlorem ipsum\n"}).splitlines(),
            )
        )

    spans = tag("--force", "UNIT=cups salt", "--only", "UNIT,FOOD", "--forbid", "FOOD=2", "--forbid", "UNIT=2")[0][
        "spans"
    ]
    assert [(span["text"], span["label"]) for span in spans] == [("cups salt", "UNIT")]
    (least,) = tag("--least-sure", "1", "--alternatives", "0.01", "--min-probability", "0.99")
    assert (least["text"], least["spans"], least["probability"] < 0.9) == ("lorem ipsum", [], True)
    assert least["alternatives"]


def test_dictionaries_are_trained_on_and_extended(run, example):
    run("train", example, "-o", "m", "--dictionary", "FOOD=a", "--dictionary", "FOOD=b", a="salt\n", b="eggs\n")
    run("extend", "m", "--dictionary", "FOOD=c", "-o", "m", c="Kohl Rabi\n")
    run("train", "more", "--from", "m", "-o", "m", more="in O\na O\nwok B-TOOL\n")
    tagger = semicrf.load("m")
    assert (tagger.knowledge.dictionaries["FOOD"].entries, tagger.labels[-1]) == (["salt", "eggs", "Kohl Rabi"], "TOOL")


def test_explain_prints_parts_that_add_up(run, model_folder):
    *parts, total = [
        float(line.split()[0]) for line in run("explain", model_folder, "2").splitlines() if line[:3] == "   "
    ]
    assert abs(sum(parts) - total) < 0.06
    assert "from, to" in run("explain", model_folder)
    assert json.loads(run("explain", model_folder, "2 eggs", "--json"))[0]["label"] == "AMOUNT"
