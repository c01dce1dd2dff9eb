"""scikit-learn, spaCy, pandas and Ray."""

import sys
from functools import partial

from crfsuite import crfsuite_tagger, feature_dicts, yardstick
from workloads import CORPUS, LONG, ONE, SIZES, TENFOLD, UNSPACED

import semicrf
from races.entry import consume, race
from races.peers import crfsuite_model, piping, with_crfsuite, with_spacy
from semicrf.schemes import Scheme, to_tags


@race("scikit-learn", "`fit`", "sklearn-crfsuite's perceptron", (CORPUS, LONG, UNSPACED), verb="fit")
@race("scikit-learn", "`predict`", "sklearn-crfsuite", verb="predict")
@race("scikit-learn", "`predict_marginals`", "sklearn-crfsuite", (ONE, CORPUS), verb="predict_marginals")
def estimator(work, verb):
    from semicrf.integrations.sklearn import CRF

    crfsuite = yardstick(work.arguments.yardstick)
    train = work.to_learn if verb == "fit" else work.train[:3500]
    X, y = [feature_dicts(crfsuite, s) for s in train], [to_tags(s.spans, len(s), Scheme.BIO) for s in train]

    def job(model):
        if verb == "fit":
            return partial(model.fit, X, y)
        model.fit(X, y)
        return (
            (lambda: consume(map(getattr(model, f"{verb}_single"), new)))
            if work.single
            else partial(getattr(model, verb), new)
        )

    new = [feature_dicts(crfsuite, sentence) for sentence in work.test] if verb != "fit" else []
    yield job(CRF())
    import sklearn_crfsuite

    yield job(sklearn_crfsuite.CRF("ap", max_iterations=15, all_possible_transitions=True))


@race("spaCy", "the component", "spaCy's `ner`")
def component(work):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("semicrf", config={"model": str(work.linear())})
    yield piping(work, nlp)
    yield with_spacy(work)


@race("pandas", "`tag_column`", "CRFsuite, from tokens", (CORPUS, TENFOLD))
def frame(work):
    import pandas

    from semicrf.integrations.pandas import tag_column

    yield partial(tag_column, semicrf.load(work.linear()), pandas.Series(work.texts))
    yield with_crfsuite(work)


@race("Ray", "`tag_dataset`", "CRFsuite on Ray Data", (*SIZES, UNSPACED))
def on_ray(work):
    """Ray is already running. Each job starts its own workers."""
    import pyarrow
    import ray

    from semicrf.integrations.ray import connected, tag_dataset

    baseline, model, count = work.arguments.yardstick, crfsuite_model(work), 1 if work.single else None

    def with_crfsuite_there(table):
        spans = crfsuite_tagger(yardstick(baseline), model)(map(str.split, table["text"].to_pylist()))
        return table.append_column("spans", pyarrow.array([[list(map(str, span)) for span in own] for own in spans]))

    def dataset(texts):
        table = pyarrow.table({"text": texts[:count]})
        return ray.data.from_arrow([table.slice(first, 5000) for first in range(0, len(table), 5000)])

    ray.cloudpickle.register_pickle_by_value(sys.modules["crfsuite"])
    with connected(None):
        tagger, ours, theirs = semicrf.load(work.linear()), dataset(work.texts), dataset(list(map(" ".join, work.rows)))
        yield lambda: tag_dataset(ours, tagger).materialize()
        yield lambda: theirs.map_batches(with_crfsuite_there, batch_format="pyarrow", batch_size=None).materialize()
