"""Trains the network: AdamW with a warm-up and a linear fall, keeping a moving average of the weights."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from semicrf.formats.vectors import WordVectors
from semicrf.lattice.assembly import Triple
from semicrf.neural.model import NeuralModel
from semicrf.neural.network import Network, Sizes
from semicrf.neural.vocabulary import Encoded, Vocabulary, group_rows
from semicrf.tagging.corpus import Corpus
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.options import Options, Progress
from semicrf.tagging.tuning import Trial, choose_decoding, f1_with

_EPOCHS, _MOST_EPOCHS, _FEWEST_STEPS = 24, 100, 1500  # a small corpus gets more epochs
_ROWS_IN_A_STEP, _TOKENS_IN_A_STEP = 32, 2000
_RATE, _WORD_RATE, _DECAY, _BETAS, _WARM_UP, _LARGEST_GRADIENT = 4e-3, 1.5e-3, 0.02, (0.9, 0.98), 200, 5.0
_LONGEST_AVERAGE = 1000  # steps


@contextmanager
def _torch_settings(options: Options) -> Iterator[None]:
    """Seed PyTorch and set its threads, and then put the caller's back."""
    threads = torch.get_num_threads()
    torch.set_num_threads(options.threads)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(options.seed)
            yield
    finally:
        torch.set_num_threads(threads)


def _spans_by_row(corpus: Corpus) -> list[list[Triple]]:
    firsts, starts = corpus.batch.firsts, corpus.span_starts()
    spans: list[list[Triple]] = [[] for _ in firsts]
    for start, row in zip(starts, firsts.searchsorted(starts, "right") - 1, strict=True):
        spans[row].append(
            (int(start - firsts[row]), int(corpus.ends[start] - firsts[row]), int(corpus.token_labels[start]))
        )
    return spans


def train(
    corpus: Corpus, dev: Corpus | None, vectors: WordVectors | None, options: Options
) -> tuple[NeuralModel, Decoding]:
    with _torch_settings(options):
        sizes = Sizes() if vectors is None else Sizes(word=vectors.values.shape[1])
        vocabulary, starting_vectors = Vocabulary.learn(corpus.batch.tokens, vectors, sizes.word)
        network = Network(vocabulary, corpus.labels, sizes)
        for number, vector in starting_vectors.items():
            network.words.weight.data[number] = torch.from_numpy(vector)
        model = _fit(network, vocabulary, corpus, dev, options)
        return model, choose_decoding([] if dev is None else [Trial(model.parts(dev.batch), dev)], Decoding())


def _fit(network: Network, vocabulary: Vocabulary, corpus: Corpus, dev: Corpus | None, options: Options) -> NeuralModel:
    encoded, spans, lengths = Encoded(vocabulary, corpus.batch), _spans_by_row(corpus), corpus.batch.lengths
    random = np.random.default_rng(options.seed)
    rows_in_a_step = min(max(len(lengths) // 50, 4), _ROWS_IN_A_STEP)
    steps = len(group_rows(lengths, np.arange(len(lengths)), rows_in_a_step, _TOKENS_IN_A_STEP))
    epochs = options.epochs or min(max(_EPOCHS, math.ceil(_FEWEST_STEPS / steps)), _MOST_EPOCHS)
    warm_up = min(_WARM_UP, epochs * steps / 10)

    parameters = list(network.parameters())
    others = [parameter for parameter in parameters if parameter is not network.words.weight]
    groups: list[dict[str, Any]] = [
        {"params": [network.words.weight], "lr": _WORD_RATE, "weight_decay": 0.0},
        {"params": others},
    ]
    optimiser = torch.optim.AdamW(groups, _RATE, _BETAS, weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, 1) * (1 - step / (epochs * steps))
    )
    average = copy.deepcopy(network).requires_grad_(False)
    model, best, kept = NeuralModel(corpus.labels, vocabulary, average), -1.0, average.state_dict()
    f1: float | None = None

    for epoch in range(epochs):
        batches = group_rows(lengths, random.permutation(len(lengths)), rows_in_a_step, _TOKENS_IN_A_STEP)
        total = seen = 0.0
        for step, index in enumerate(random.permutation(steps), 1):
            inputs = encoded.take(batches[index])
            loss = network.output(network(inputs), [spans[row] for row in batches[index]], inputs.lengths)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, _LARGEST_GRADIENT)
            optimiser.step()
            schedule.step()
            share = 1 / min(1 + (epoch * steps + step) / 10, _LONGEST_AVERAGE)
            for mean, parameter in zip(average.parameters(), parameters, strict=True):
                mean.lerp_(parameter.detach(), share)
            total, seen = total + loss.item() * len(inputs.lengths), seen + len(inputs.lengths)
            if step == steps and dev is not None:
                f1 = f1_with([Trial(model.parts(dev.batch), dev)], 0.0)
                if f1 >= best:
                    best, kept = f1, copy.deepcopy(average.state_dict())
            options.report(Progress(epoch + step / steps, epochs, total / seen, f1))
    average.load_state_dict(kept)
    return model
