"""Builds the network for a corpus: a new one, or one that starts from a trained model's weights."""

import numpy as np
import torch
from torch import nn

from semicrf.encoding.architecture import Architecture
from semicrf.encoding.vocabulary import Vocabulary
from semicrf.formats.vectors import WordVectors
from semicrf.neural.encoder import Encoder
from semicrf.neural.model import NeuralModel, blank_encoder
from semicrf.neural.network import Network
from semicrf.neural.recipes import Recipe
from semicrf.neural.recurrent import RecurrentEncoder
from semicrf.spans import OUTSIDE
from semicrf.tagging.corpus import Corpus
from semicrf.tagging.options import Options

_CLUE_LAYER, _MOST_CLUES = 128, 20_000


def _clue_names(corpus: Corpus) -> list[str]:
    """The most frequent."""
    if corpus.batch.clues is None:
        return []
    clues = corpus.batch.clues.tokens
    counts = np.bincount(clues.which, minlength=len(clues.names))
    return [clues.names[index] for index in np.argsort(-counts, kind="stable")[:_MOST_CLUES] if counts[index]]


def _carry_over(old: NeuralModel, network: Network) -> None:
    """Copy each weight. New words, clues and labels come after the old ones, but `O` and the start stay last."""
    weights, outside = network.state_dict(), int(OUTSIDE in old.labels)
    for name, theirs in old.network.state_dict().items():
        ours, of_labels = weights[name], name.startswith(("output.", "chain.")) and name != "output.positions"
        lasts = [outside * of_labels] * theirs.ndim
        if name.startswith("chain.pairs.") and network.chain and old.network.chain:
            ours = torch.unflatten(ours, 0, (-1, len(network.chain.end_scores)))
            theirs = torch.unflatten(theirs, 0, (-1, len(old.network.chain.end_scores)))
            lasts = [outside + 1, *lasts]
        axes = zip(theirs.shape, ours.shape, lasts, strict=True)
        places = np.ix_(*([*range(was - last), *range(now - last, now)] for was, now, last in axes))
        ours[tuple(map(torch.from_numpy, places))] = theirs.cpu()
    if network.clues and not old.network.clues:
        nn.init.zeros_(network.clues.adjust.change.weight)


def _encoder(
    recipe: Recipe, corpus: Corpus, vectors: WordVectors | None, name: str | None, old: Network | None
) -> tuple[Architecture, Encoder]:
    if old and isinstance(old.encoder.reader, Vocabulary):
        extended = old.encoder.reader.extended(corpus.batch.tokens)
        return old.architecture, RecurrentEncoder.starting(*extended, recipe.noise)
    if old:
        return old.architecture, blank_encoder(old.encoder.reader, recipe.noise)
    if name is not None:
        from semicrf.neural.transformer import TransformerEncoder

        return recipe.architecture, TransformerEncoder.download(name)
    vocabulary, starting_vectors = Vocabulary.learn(recipe.architecture, corpus.batch.tokens, vectors)
    return vocabulary.architecture, RecurrentEncoder.starting(vocabulary, starting_vectors, recipe.noise)


def new_network(recipe: Recipe, corpus: Corpus, vectors: WordVectors | None, options: Options) -> Network:
    old = options.start.model if options.start and isinstance(options.start.model, NeuralModel) else None
    architecture, encoder = _encoder(recipe, corpus, vectors, options.encoder, old.network if old else None)
    if (architecture.max_length or architecture.layers == "gscrf") and not recipe.architecture.max_length:
        starts = corpus.span_starts()
        longest = int((corpus.ends[starts] - starts).max(initial=architecture.max_length or 0))
        architecture = architecture._replace(max_length=longest)
    clues = (old.network.clues.numbering.names if old and old.network.clues else []) + _clue_names(corpus)
    network = Network(
        architecture._replace(clues=_CLUE_LAYER * bool(clues)), encoder, corpus.labels, recipe.noise, clues
    )
    if old:
        _carry_over(old, network)
    elif options.recipe == "paper":
        for module in network.modules():
            if isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                nn.init.zeros_(module.bias)
    return network.train()
