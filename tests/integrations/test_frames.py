import datasets
import pandas
import pytest

import semicrf
from semicrf.integrations.pandas import tag_column
from semicrf.schemes import to_tags


def test_a_table_with_class_labels_trains_as_it_is(corpus, tagger):
    tags = [to_tags(sentence.spans, len(sentence)) for sentence in corpus]
    columns = {"id": list(range(len(corpus))), "tokens": [sentence.tokens for sentence in corpus], "ner_tags": tags}
    names = datasets.Sequence(datasets.ClassLabel(names=sorted({tag for own in tags for tag in own})))
    table = datasets.Dataset.from_dict(columns).cast_column("ner_tags", names)
    assert isinstance(table[0]["ner_tags"][0], int)
    assert (
        semicrf.read(table)
        == semicrf.read(pandas.DataFrame(columns))
        == semicrf.read(table.to_pandas(), tag_names=",".join(names.feature.names))
        == corpus
    )
    assert semicrf.train(table).tag("2 eggs") == tagger.tag("2 eggs")
    with pytest.raises(semicrf.SemiCRFError, match="Choose one of train"):
        semicrf.train(datasets.DatasetDict(train=table))


def test_a_column_is_tagged_in_one_call(tagger):
    found = tag_column(tagger, pandas.Series(["2 eggs", None, "1 cup salt"], [7, 7, 3]))
    assert (found.index.tolist(), found["FOOD"].tolist()) == ([7, 7, 3], [["eggs"], [], ["salt"]])
    assert found["spans"].iloc[0] == tagger.tag("2 eggs").spans


def test_a_notebook_shows_text_as_text():
    html = semicrf.Sentence(["<b>", "x"], [(0, 1, '"><i>')])._repr_html_()
    assert ("&lt;b&gt;</mark>" in html, "<b>" in html, "<i>" in html) == (True, False, False)
