"""Builds a network for a corpus, trains it, and tunes its decoders."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import torch
from torch import nn

from semicrf.errors import InputError
from semicrf.formats.vectors import WordVectors
from semicrf.lattice.assembly import Triple
from semicrf.neural.checkpoints import Checkpoint, fingerprint
from semicrf.neural.devices import choose_device
from semicrf.neural.encoder import Encoder
from semicrf.neural.model import NeuralModel
from semicrf.neural.network import Network
from semicrf.neural.recipes import Recipe, recipe_for
from semicrf.neural.recurrent import RecurrentEncoder
from semicrf.neural.run import Run
from semicrf.tagging.batch import Batch
from semicrf.tagging.corpus import Corpus
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.options import Interrupted, Options, Trained
from semicrf.tagging.tuning import Trial, choose_decoding, f1_with

_log = logging.getLogger("semicrf")
_JOINT_DECODERS = {"joint": [0, 1], "hscrf": [0], "crf": [1]}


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


def _within_cap(batch: Batch, spans: list[list[Triple]], cap: int) -> tuple[Batch, list[list[Triple]]]:
    rows = [row for row, own in enumerate(spans) if all(end - start <= cap for start, end, _ in own)]
    if not any(spans[row] for row in rows):
        raise InputError(f"The paper recipe caps spans at {cap} tokens, which leaves no span to learn. Use fast.")
    if left_out := len(spans) - len(rows):
        _log.warning(
            f"The paper recipe leaves out {left_out:,} of {len(spans):,} training sentences, which have a span of "
            f"over {cap} tokens. The fast recipe keeps them."
        )
    tokens = chain.from_iterable(
        batch.tokens[batch.firsts[row] : batch.firsts[row] + batch.lengths[row]] for row in rows
    )
    return Batch(list(tokens), batch.lengths[rows].tolist(), batch.contexts[rows]), [spans[row] for row in rows]


def _new_network(recipe: Recipe, corpus: Corpus, vectors: WordVectors | None, options: Options) -> Network:
    architecture = recipe.architecture
    if architecture.layers == "gscrf" and not architecture.max_length:
        starts = corpus.span_starts()
        architecture = architecture._replace(max_length=int((corpus.ends[starts] - starts).max()))
    if options.encoder is not None:
        from semicrf.neural.transformer import TransformerEncoder

        encoder: Encoder = TransformerEncoder.download(options.encoder)
    else:
        encoder = RecurrentEncoder.learn(architecture, recipe.noise, corpus.batch.tokens, vectors)
        architecture = encoder.vocabulary.architecture
    network = Network(architecture, encoder, corpus.labels, recipe.noise)
    if options.recipe == "paper":
        for module in network.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                nn.init.zeros_(module.bias)
    return network


def _checkpoint(
    recipe: Recipe, corpora: list[Corpus], vectors: WordVectors | None, options: Options
) -> Checkpoint | None:
    if options.checkpoint is None:
        return None
    data = [(c.batch.tokens, c.batch.lengths, c.batch.contexts, c.labels, c.ends, c.token_labels) for c in corpora]
    settings = (recipe, options.seed, options.epochs, options.encoder)
    return Checkpoint(options.checkpoint, fingerprint(settings, *chain.from_iterable(data), *(vectors or ())))


def train(corpus: Corpus, dev: Corpus | None, vectors: WordVectors | None, options: Options) -> Trained:
    words, device = options.model.split("-"), choose_device(options.device)
    recipe = recipe_for(options.recipe, words[0], words[-1])
    layers = _JOINT_DECODERS if words[-1] == "jnt" else {words[-1]: [0]}
    batch, spans = corpus.batch, _spans_by_row(corpus)
    if cap := recipe.architecture.max_length:
        batch, spans = _within_cap(batch, spans, cap)

    with _torch_settings(options, device):
        run = Run(_new_network(recipe, corpus, vectors, options).to(device), recipe, batch, spans, options)
        checkpoint = _checkpoint(recipe, [corpus] if dev is None else [corpus, dev], vectors, options)
        if checkpoint and run.resume(checkpoint):
            _log.warning(f"Going on from the checkpoint in {options.checkpoint}.")
        model = NeuralModel(corpus.labels, run.average)

        def trials() -> dict[str, list[Trial]]:
            if dev is None:
                return {name: [] for name in layers}
            lattices = model.lattices(dev.batch)
            return {name: [Trial([lattices[index] for index in own], dev)] for name, own in layers.items()}

        whole = run.train(dev and (lambda: f1_with(next(iter(trials().values())), 0.0)), checkpoint)
        decoders = {
            name: choose_decoding(own, Decoding(layers=layers[name]), with_bonus=options.recipe != "paper")
            for name, own in (trials() if whole else dict.fromkeys(layers, ())).items()
        }
    if not whole:
        raise Interrupted(Trained(model, decoders))
    return Trained(model, decoders)
