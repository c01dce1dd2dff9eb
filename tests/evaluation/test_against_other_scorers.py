import random

import pytest

import semicrf

pytestmark = pytest.mark.filterwarnings("ignore::semicrf.findings.InputWarning")


def generated(prefixes, seed, folder):
    """Gold and predicted tags, many of them ill-formed, and semicrf's score from files of them."""
    generator, tags = random.Random(seed), ["O"] * 3 + [f"{p}-{label}" for p in prefixes for label in "XYZ"]
    gold = [generator.choices(tags, k=generator.randint(1, 12)) for _ in range(200)]
    predicted = [[generator.choice(tags) if generator.random() < 0.2 else tag for tag in row] for row in gold]
    for name, rows in (("gold", gold), ("predicted", predicted)):
        (folder / name).write_text("\n".join("".join(f"word {tag}\n" for tag in row) for row in rows))
    return gold, predicted, semicrf.evaluate(semicrf.read(folder / "gold"), semicrf.read(folder / "predicted"))


@pytest.mark.parametrize("prefixes", ["I", "BI", "BIES"])
@pytest.mark.parametrize("seed", range(3))
def test_seqeval_agrees(prefixes, seed, tmp_path):
    metrics = pytest.importorskip("seqeval.metrics")
    gold, predicted, ours = generated(prefixes, seed, tmp_path)
    theirs = metrics.classification_report(gold, predicted, output_dict=True)
    for name, score in {**ours.labels, "micro avg": ours}.items():
        assert [score.precision, score.recall, score.f1, score.gold] == pytest.approx(list(theirs[name].values()))


@pytest.mark.parametrize("encoding", ["BIO", "IOB"])
@pytest.mark.parametrize("seed", range(3))
def test_seqscore_agrees(encoding, seed, tmp_path):
    scoring = pytest.importorskip("seqscore.scoring")
    gold, predicted, ours = generated("BI", seed, tmp_path)
    theirs, _ = scoring.score_label_sequences(predicted, gold, encoding, repair="conlleval")
    assert (ours.correct, ours.gold, ours.predicted) == (theirs.true_pos, theirs.total_ref, theirs.total_pos)
