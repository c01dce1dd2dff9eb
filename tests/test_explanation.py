import pytest

import semicrf
from semicrf.explanation import strongest_features, transitions
from semicrf.tagging.decoding import Decoding
from tests.helpers import vector_task

TEXT = "3 big red ripe sweet juicy fresh odd plums, sliced.\n\nAdd 2 cups salt"


def test_the_parts_add_up_to_the_score(corpus, tmp_path):
    tagger = semicrf.train(
        corpus,
        vectors=vector_task(tmp_path)[2],
        dictionaries={"FOOD": ["salt", "plain flour", "eggs"]},
        segment_features=lambda tokens, start, end: {"letters": sum(map(len, tokens[start:end]))},
    )
    found = semicrf.explain(tagger, TEXT)
    assert [one.span for one in found] == tagger.tag(TEXT).spans
    for _, score, parts, _ in found:
        assert sum(part for _, part in parts) == pytest.approx(score, abs=1e-3)
    assert dict(found[-1].parts)["'salt': dictionary FOOD: single of a match"] > 0


def test_the_rival_is_the_best_reading_without_the_span(tagger):
    tagger = semicrf.Tagger(tagger.model, {"hscrf": Decoding(0, 3.0)}, tagger.splitter)
    tokens = ["3", "odd", "things", "sliced"]
    best, *others = tagger.tag(tokens, top_k=1000).readings
    for span, _, _, rival in semicrf.explain(tagger, tokens):
        expected = next(reading for reading in others if span not in reading.spans)
        assert rival.spans == [other for other in expected.spans if other not in best.spans]
        assert rival.odds == pytest.approx(expected.probability / best.probability, rel=1e-4)


def test_a_model_lists_what_it_has_learnt(tagger):
    assert any("'ed'" in name for name, _ in strongest_features(tagger)["PREPARATION"])
    assert transitions(tagger)["AMOUNT"]["UNIT"] > transitions(tagger)["UNIT"]["UNIT"]
