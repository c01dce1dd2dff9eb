"""Builds a network for a corpus, trains it, and tunes its decoders."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain

import torch

from semicrf.errors import InputError
from semicrf.formats.vectors import WordVectors
from semicrf.lattice.paths import Triple
from semicrf.neural import processes
from semicrf.neural.building import new_network
from semicrf.neural.checkpoints import Checkpoint, fingerprint
from semicrf.neural.devices import choose_device
from semicrf.neural.model import NeuralModel
from semicrf.neural.recipes import Recipe, recipe_for
from semicrf.neural.run import HeldOut, Run, SpansByRow
from semicrf.tagging.corpus import Corpus
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.options import Interrupted, Options, Trained
from semicrf.tagging.tuning import FEWEST_SPANS_TO_CALIBRATE, Trial, choose_decoding, f1_with

_log = logging.getLogger("semicrf")
_JOINT_DECODERS = {"joint": [0, 1], "hscrf": [0], "crf": [1]}
_MOST_HELD_SPANS = 1500


@contextmanager
def _torch_settings(options: Options, device: torch.device) -> Iterator[None]:
    """Seed PyTorch and set its threads, and then put the caller's back."""
    threads = torch.get_num_threads()
    torch.set_num_threads(options.threads)
    try:
        with (
            torch.random.fork_rng(devices=range(torch.cuda.device_count() * (device.type == "cuda"))),
            torch.enable_grad(),
        ):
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


def _within_cap(spans: list[list[Triple]], cap: int) -> SpansByRow:
    kept = [own if all(end - start <= cap for start, end, _ in own) else None for own in spans]
    if not any(kept):
        raise InputError(f"The paper recipe caps spans at {cap} tokens, which leaves no span to learn. Use fast.")
    if left_out := kept.count(None):
        _log.warning(
            f"The paper recipe leaves out {left_out:,} of {len(spans):,} training sentences, which have a span of "
            f"over {cap} tokens. The fast recipe keeps them."
        )
    return kept


def _first_held_row(corpus: Corpus) -> int | None:
    """Where the last tenth of the spans starts, if they are enough to calibrate on."""
    starts = corpus.span_starts()
    if corpus.partial or (count := min(len(starts) // 10, _MOST_HELD_SPANS)) < FEWEST_SPANS_TO_CALIBRATE:
        return None
    row = int(corpus.batch.firsts.searchsorted(starts[-count], "right")) - 1
    return row if corpus.batch.firsts[row] > starts[-2 * count] else None


def _checkpoint(
    recipe: Recipe, corpora: list[Corpus], vectors: WordVectors | None, options: Options
) -> Checkpoint | None:
    if options.checkpoint is None:
        return None
    data = [
        (c.batch.tokens, c.batch.lengths, c.batch.contexts, c.labels, c.ends, c.token_labels, c.unknown, c.partial)
        for c in corpora
    ]
    settings = (recipe, options.seed, options.epochs, options.encoder)
    clues = [column for c in corpora if c.batch.clues for column in c.batch.clues.tokens]
    start = options.start.model.saved().arrays.values() if options.start else ()
    things = (settings, *chain.from_iterable(data), *clues, *start, *(vectors or ()))
    return Checkpoint(options.checkpoint, fingerprint(*things))


def train(corpus: Corpus, dev: Corpus | None, vectors: WordVectors | None, options: Options) -> Trained:
    words, device = options.model.split("-"), processes.join(choose_device(options.device))
    recipe = recipe_for(options.recipe, words[0], words[-1])
    layers = _JOINT_DECODERS if words[-1] == "jnt" else {words[-1]: [0]}
    defaults = options.start.decoders if options.start else {name: Decoding(layers=own) for name, own in layers.items()}
    cap, spans = recipe.architecture.max_length, _spans_by_row(corpus)

    with _torch_settings(options, device):
        network = new_network(recipe, corpus, vectors, options).to(device)
        run = Run(network, recipe, corpus, _within_cap(spans, cap) if cap else spans, options)
        checkpoint = _checkpoint(recipe, [corpus] if dev is None else [corpus, dev], vectors, options)
        if checkpoint and run.resume(checkpoint):
            _log.warning(f"Going on from the checkpoint in {options.checkpoint}.")
        model = NeuralModel(corpus.labels, run.average)

        def trials(gold: Corpus) -> dict[str, list[Trial]]:
            lattices = model.lattices(gold.batch)
            return {name: [Trial([lattices[index] for index in own], gold)] for name, own in layers.items()}

        def tune(gold: Corpus) -> dict[str, Decoding]:
            with_bonus = options.recipe != "paper"
            return {n: choose_decoding(own, defaults[n], with_bonus=with_bonus) for n, own in trials(gold).items()}

        row = None if dev else _first_held_row(corpus)
        held = HeldOut(row, partial(tune, corpus.from_row(row))) if row else None
        if not run.train(dev and (lambda: f1_with(next(iter(trials(dev).values())), 0.0)), held, checkpoint):
            raise Interrupted(Trained(model, run.tuned or defaults))
        return Trained(model, tune(dev) if dev else run.tuned or defaults)
