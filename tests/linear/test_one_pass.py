import numpy as np

from semicrf import Sentence
from semicrf.linear.scoring import score
from semicrf.tagging.batch import Batch


def test_one_pass_gives_the_scores_of_the_separate_steps(tagger, corpus):
    long = Sentence([token for sentence in corpus for token in sentence.tokens])
    model, batch = tagger.model, Batch.of([*corpus, Sentence([]), long, Sentence(["", "é"])])
    sizes = (batch.firsts, batch.lengths, len(tagger.labels), len(model.labels))
    (found,), expected = model.lattices(batch), score(model.weights, *model.read(batch), *sizes)
    assert np.array_equal(found.token, expected.token)
    assert np.array_equal(found.span, expected.span)
