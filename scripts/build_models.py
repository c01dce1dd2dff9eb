"""Rebuilds the built-in models from a folder that has the corpora `addresses` and `references`."""

from pathlib import Path

from semicrf import Sentence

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


def addresses(sentences):
    lists = tomllib.loads(Path(__file__).with_name("address_words.toml").read_text())
    words = {name: [word.strip().lower() for word in text.split(",")] for name, text in lists.items()}
    dictionaries = {name: [word + mark for word in own for mark in ("", ".", ",", ".,")] for name, own in words.items()}
    return semicrf.train(varied(sentences), dictionaries=dictionaries)


def references(sentences):
    return semicrf.train(varied(sentences))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    addresses(semicrf.read(data / "addresses" / "train.xml")).save(BUILT_IN / "addresses")
    references(semicrf.read(data / "references" / "core.xml")).save(BUILT_IN / "references")
