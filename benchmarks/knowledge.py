"""What dictionaries, attributes, partial labels and probabilities give the linear model."""

import random
from statistics import mean

from common import CORPORA, argument_parser, files, heading, row, spread

import semicrf
from semicrf import Sentence
from semicrf.evaluation import analyse
from semicrf.spans import Span

SEEDS = range(3)


def read(arguments, corpus, **options):
    return [path and semicrf.read(path, **options) for path in files(arguments, corpus)]


def f1(tagger, test):
    return 100 * semicrf.evaluate(test, tagger.tag_many(test, False)).f1


def scores(test, train, dev=None, **options):
    return spread([f1(semicrf.train(train, dev, seed=seed, **options), test) for seed in SEEDS])


def mentions(sentences):
    found = {}
    for sentence in sentences:
        for label, texts in sentence.fields().items():
            found.setdefault(label, []).extend(texts)
    return found


def dictionary(arguments):
    train, dev, test = read(arguments, "ncbi-disease")
    tenth, entries = train[: len(train) // 10], mentions(train[len(train) // 10 :])
    heading("ncbi-disease, a tenth of train", "no dev", "dev")
    row("no dictionary", *(scores(test, tenth, held_out) for held_out in (None, dev)))
    later = [[semicrf.train(tenth, held_out, seed=seed) for seed in SEEDS] for held_out in (None, dev)]
    cells = [[f1(tagger.with_entries("Disease", entries["Disease"]), test) for tagger in own] for own in later]
    row("entries added after training", *map(spread, cells))
    row(
        "trained with the dictionary",
        *(scores(test, tenth, held_out, dictionaries=entries) for held_out in (None, dev)),
    )


def attributes(arguments):
    train, _, test = read(arguments, "conll2000", attributes="2")
    heading("conll2000", "test F1")
    row("with the part of speech", scores(test, train))


def partial(arguments):
    (train, dev, test), generator = read(arguments, "conll2003"), random.Random(0)
    half = [sentence.with_spans([span for span in sentence.spans if generator.random() < 0.5]) for sentence in train]
    share = sum(end - start for sentence in dev for start, end, _ in sentence.spans) / sum(map(len, dev))
    heading("CoNLL-2003", "no dev", "dev")
    row("full labels", scores(test, train), scores(test, train, dev))
    row("half unmarked", scores(test, half), scores(test, half, dev))
    with_share = scores(test, half, partial=True, entity_share=share)
    row("half unmarked, `--partial`", with_share, scores(test, half, dev, partial=True))


def update(arguments):
    train, _, test = read(arguments, "conll2003")
    old, new = train[: len(train) // 2], train[len(train) // 2 :]
    taggers = [semicrf.train(new, seed=seed, start=semicrf.train(old, seed=seed)) for seed in SEEDS]
    heading("CoNLL-2003", "the first half", "the second half", "the second `--from` the first")
    row("test F1", scores(test, old), scores(test, new), spread([f1(tagger, test) for tagger in taggers]))


def calibration(arguments):
    heading("corpus", "calibration error, seeds 0 to 2")
    for corpus in (name for name, (_, dev, _) in CORPORA.items() if dev):
        train, dev, test = read(arguments, corpus)
        errors = [
            analyse(test, semicrf.train(train, dev, seed=seed).tag_many(test)).calibration.error for seed in SEEDS
        ]
        row(corpus, ", ".join(f"{error:.3f}" for error in errors))


def suspects(arguments):
    train, *_ = read(arguments, "conll2003")
    labels, shares = list(mentions(train)), []
    for seed in SEEDS:
        generator, spoiled = (
            random.Random(seed),
            [Sentence(s.tokens, s.spans, None, None, s.document, s.source) for s in train],
        )
        planted = set()
        for sentence, index in generator.sample([(s, i) for s in spoiled for i in range(len(s.spans))], 200):
            start, end, label = sentence.spans[index]
            sentence.spans[index] = Span(start, end, generator.choice([other for other in labels if other != label]))
            planted.add(sentence.source.of_token(start))
        shares.append(len(planted.intersection(one.source for one in semicrf.find_suspects(spoiled)[:400])) / 2)
    heading("200 spans given another label", "in the top 400 suspects")
    row("CoNLL-2003 train", f"{mean(shares):.0f}% ({min(shares):.0f} to {max(shares):.0f})")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (dictionary, attributes, partial, update, calibration, suspects)}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    given = parser.parse_args()
    for name in given.parts:
        parts[name](given)
