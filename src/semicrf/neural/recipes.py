"""What a network is made of and how it is trained, for each encoder and recipe."""

from typing import NamedTuple

from semicrf.encoding.architecture import Architecture


class Noise(NamedTuple):
    """What training hides at random, as probabilities."""

    states: float = 0.5
    characters: float = 0.2
    words: float = 0.05
    documents: float = 0.2
    predictions: float = 0.75  # of the language model's


class Schedule(NamedTuple):
    """AdamW with a warm-up and a linear fall, or else the paper's SGD."""

    sgd: bool = False
    epochs: int = 16
    fewest_steps: int = 1500  # a small corpus gets more epochs, to reach these
    patience: int | None = None  # stop after this many epochs without a gain on dev, once half have passed
    rows: int = 32  # in a step, at most
    tokens: int = 2000
    rate: float = 4e-3
    pretrained_rate: float = 1.5e-3
    decay: float = 0.02
    average: int = 1000  # the model is a moving average over up to this many steps
    mixed_precision: bool = True


class Recipe(NamedTuple):
    architecture: Architecture
    noise: Noise
    schedule: Schedule


def recipe_for(name: str, encoder: str, layers: str) -> Recipe:
    fast = Architecture(encoder, layers)
    if encoder == "transformer":
        schedule = Schedule(epochs=5, fewest_steps=300, tokens=1000, rate=1e-3, pretrained_rate=6e-5, average=200)
        return Recipe(fast._replace(mentions=0), Noise(states=0.2, documents=0.1), schedule)
    if name == "fast":
        return Recipe(fast, Noise(), Schedule())
    architecture = fast._replace(
        max_length=None if layers == "crf" else 6,
        digits_as_zero=False,
        case=0,
        character=30,
        filters=30,
        reader=300,
        hidden=200 if encoder == "cnn" else 150,
        mentions=0,
    )
    schedule = Schedule(True, 150, 0, 10, rows=10, rate=0.01, average=1, mixed_precision=False)
    return Recipe(architecture, Noise(characters=0.5, words=0, documents=0, predictions=0), schedule)
