"""CRFsuite and spaCy's `ner`, trained for a workload."""

from functools import partial

from crfsuite import crfsuite_tagger, train_crfsuite, yardstick

from races.entry import consume
from semicrf.schemes import to_tags


def crfsuite_model(work):
    return work.kept("crfsuite", partial(train_crfsuite, yardstick(work.arguments.yardstick), work.train, "ap"))


def with_crfsuite(work):
    return partial(crfsuite_tagger(yardstick(work.arguments.yardstick), crfsuite_model(work)), work.rows)


def spacy_examples(nlp, sentences):
    from spacy.tokens import Doc
    from spacy.training import Example

    docs = ((Doc(nlp.vocab, s.tokens), Doc(nlp.vocab, s.tokens, ents=to_tags(s.spans, len(s)))) for s in sentences)
    return [Example(*pair) for pair in docs]


def train_spacy(sentences, epochs):
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = spacy_examples(nlp, sentences)
    optimiser = nlp.initialize(lambda: examples)
    for batch in spacy.util.minibatch(examples * epochs, max(500 * len(sentences) // sum(map(len, sentences)), 1)):
        nlp.update(batch, sgd=optimiser)
    return nlp


def piping(work, nlp):
    texts = list(map(" ".join, work.rows))  # its tokenizer needs the spaces
    return lambda: consume(map(nlp, texts) if work.single else nlp.pipe(texts))


def with_spacy(work):
    import spacy

    return piping(work, spacy.load(work.kept("spacy", lambda path: train_spacy(work.for_a_network, 5).to_disk(path))))
