import pickle

import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from semicrf.integrations.sklearn import CRF
from semicrf.schemes import Scheme, to_tags


def featurise(rows):
    return [
        [
            {"word": word, "digit": word[0].isdigit(), "size": len(word), "around": {"before": ["^", *row][at]}}
            | ({"last": True} if at + 1 == len(row) else {"after": row[at + 1]})
            for at, word in enumerate(row)
        ]
        for row in rows
    ]


@pytest.fixture
def rows(corpus):
    return [sentence.tokens for sentence in corpus]


def tags(corpus, scheme=Scheme.BIO):
    return [to_tags(sentence.spans, len(sentence), scheme) for sentence in corpus]


@pytest.mark.parametrize("scheme", Scheme)
def test_tags_come_back_in_the_scheme_that_they_came_in(corpus, rows, scheme):
    X, y = [*featurise(rows), []], [*tags(corpus, scheme), []]
    crf = pickle.loads(pickle.dumps(CRF().fit(X, y)))
    assert crf.score(X, y) > 0.97
    assert crf.predict_single([]) == []
    for tag, marginals in zip(crf.predict_single(X[0]), crf.predict_marginals_single(X[0]), strict=True):
        assert (max(marginals, key=marginals.get), sum(marginals.values())) == (tag, pytest.approx(1))
        assert set(marginals) == set(crf.classes_) == {tag for own in y for tag in own}


def test_parts_of_speech_and_lists_of_names():
    X, y = [[["w=a"], ["w=b"], ["w=b"], ["w=c"]]] * 20, [["S", "NN", "NN", "E"]] * 20
    assert CRF().fit(X, y, X, y).predict(X) == y


def test_it_works_under_scikit_learns_tools(corpus, rows):
    pipeline = clone(make_pipeline(FunctionTransformer(featurise), CRF()))
    assert cross_val_score(pipeline, rows, tags(corpus), cv=3).min() > 0.8
    search = GridSearchCV(CRF(), {"max_iterations": [1, 8]}, cv=2, n_jobs=2).fit(featurise(rows), tags(corpus))
    assert search.best_params_ == {"max_iterations": 8}


def test_options_that_do_nothing_and_uneven_input_are_named():
    with pytest.warns(UserWarning, match="does not use algorithm, c1"):
        CRF(algorithm="lbfgs", c1=0.1, max_iterations=100, all_possible_transitions=True).fit([[{"a": 1}]], [["B-X"]])
    with pytest.raises(ValueError, match="as many tokens"):
        CRF().fit([[{"a": 1}]], [["B-X", "O"]])
