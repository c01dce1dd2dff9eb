"""Rebuilds the built-in models from a folder that has the corpora `addresses` and `references`."""

import argparse
import random
import shutil
from pathlib import Path

import semicrf
from semicrf import Sentence
from semicrf.linear.model import LinearModel
from semicrf.linear.packing import compacted

FEATURES_KEPT = 0.5  # so that both models fit in 10 MB
BUILT_IN = Path(__file__).parent.parent / "src" / "semicrf" / "built_in"
# How people paste text.
CHANGES = {
    "as it is": str,
    "no commas": lambda text: text.replace(",", " "),
    "lower case": str.lower,
    "capitals": str.upper,
}


def changed(sentence, change):
    """As tokens between spaces."""
    pieces = [change(token).split() for token in sentence.tokens]
    edges = [sum(map(len, pieces[:token])) for token in range(len(pieces) + 1)]
    spans = [(edges[start], edges[end], label) for start, end, label in sentence.spans if edges[start] < edges[end]]
    return Sentence([token for piece in pieces for token in piece], spans)


def distinct(sentences):
    return list({sentence.text: sentence for sentence in sentences}.values())


def varied(sentences):
    """Each as it is, and in two other ways. They are side by side, so that a fold never has one without the others."""
    generator, others = random.Random(0), list(CHANGES.values())[1:]
    ways = [*others, *(lambda text, case=case: case(others[0](text)) for case in others[1:])]
    return [changed(s, change) for s in distinct(sentences) for change in (str, *generator.sample(ways, 2))]


def trained(sentences):
    tagger = semicrf.train(varied(sentences))
    model = LinearModel(tagger.model.labels, compacted(tagger.model.saved(), FEATURES_KEPT))
    return semicrf.Tagger(model, tagger.decoders, tagger.splitter)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for name, file in {"addresses": "train.xml", "references": "core.xml"}.items():
        trained(semicrf.read(data / name / file)).save(BUILT_IN / name)
        shutil.copyfile(data / name / "LICENSE", BUILT_IN / name / "LICENSE")
