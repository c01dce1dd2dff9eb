import random
from dataclasses import astuple

from semicrf import Sentence


def details(sentence):
    """Every field of every span, since spans compare by three only."""
    return [astuple(span) for span in sentence.spans]


def nonsense(generator, letters=6):
    return "".join(generator.choices("abcdefghijklmnopqrstuvwxyz", k=letters))


def vector_task(folder, seed=0):
    """Training and test sentences in which only a word's vector shows whether it is a FRUIT, and the vectors' file."""
    generator = random.Random(seed)
    sentences, lines = [], ["new york 0 0 0 0 0"]
    for _ in range(300):
        words, fruit = [nonsense(generator) for _ in range(4)], generator.randrange(4)
        sentences.append(Sentence(words, [(fruit, fruit + 1, "FRUIT")]))
        for index, word in enumerate(words):
            values = [generator.gauss(2 * (index == fruit) * (k == 0), 0.2) for k in range(5)]
            lines.append(" ".join([word, *(f"{value:.3f}" for value in values)]))
    path = folder / "vectors.txt"
    path.write_text("\n".join(lines))
    return sentences[:250], sentences[250:], path


def spans(sentences):
    return "; ".join(f"{span.text}/{span.label}" for sentence in sentences for span in sentence.spans)
