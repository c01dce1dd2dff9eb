"""Ye & Ling's joint training and decoding of a word-level CRF and a hybrid semi-Markov CRF."""

import torch
from torch import Tensor, nn

from semicrf.lattice import RankedPath, joint
from semicrf.lattice.distribution import ranked_paths
from semicrf.lattice.paths import SpanRows
from semicrf.nn.engine import Engine
from semicrf.nn.hscrf import HSCRF
from semicrf.nn.lattice import Lengths, uncompiled
from semicrf.nn.layer import Reduction
from semicrf.nn.masks import Kept, kept_positions
from semicrf.nn.pair_crf import PairCRF
from semicrf.spans import Span


class JointCRF(nn.Module):
    """Two layers on the same states, `crf` and `hscrf`, each of which can also be used alone.

    The loss is the sum of theirs. Decoding scores each one's best paths by both, and the lowest sum of losses wins.
    The arguments are `HSCRF`'s, and marginals and span probabilities come from it.
    """

    def __init__(
        self,
        input_size: int,
        num_labels: int,
        max_length: int | None = None,
        *,
        outside: int | None = None,
        position_size: int = 10,
    ) -> None:
        super().__init__()
        self.crf = PairCRF(input_size, num_labels, outside=outside)
        self.hscrf = HSCRF(input_size, num_labels, max_length, outside=outside, position_size=position_size)

    def forward(
        self,
        states: Tensor,
        spans: SpanRows,
        lengths: Lengths = None,
        *,
        mask: Tensor | None = None,
        reduction: Reduction = "mean",
        unknown: Tensor | None = None,
        unmarked_cost: float = 0.0,
    ) -> Tensor:
        spans = [list(row) for row in spans]
        first, second = (
            layer(states, spans, lengths, mask=mask, reduction=reduction, unknown=unknown, unmarked_cost=unmarked_cost)
            for layer in (self.hscrf, self.crf)
        )
        return torch.add(first, second)

    def _open(self, states: Tensor, lengths: Lengths, mask: Tensor | None) -> tuple[Kept, list[Engine]]:
        kept = Kept(kept_positions(states, lengths, mask))
        return kept, [layer.lattice(kept.pack(states), kept.lengths).engine for layer in (self.hscrf, self.crf)]

    @uncompiled
    @torch.no_grad()
    def top_k(
        self, states: Tensor, k: int, lengths: Lengths = None, *, mask: Tensor | None = None
    ) -> list[list[RankedPath]]:
        """The best `k` among both layers' best `k`. `log_prob` is the mean of the two layers' log probabilities."""
        kept, engines = self._open(states, lengths, mask)
        return [
            [RankedPath(kept.unpack_spans(row, self.hscrf.spans_of(path)), log_prob) for path, log_prob in ranked]
            for row, ranked in enumerate(ranked_paths(*joint.top_paths([engine.parts for engine in engines], k)))
        ]

    @uncompiled
    @torch.no_grad()
    def decode(self, states: Tensor, lengths: Lengths = None, *, mask: Tensor | None = None) -> list[list[Span[int]]]:
        kept, engines = self._open(states, lengths, mask)
        proposals, judges = [engine.best_paths() for engine in engines], [engine.path_scores for engine in engines]
        return self.hscrf.decoded(kept, joint.choose(proposals, judges, self.hscrf.num_labels))

    def marginals(self, states: Tensor, lengths: Lengths = None, *, mask: Tensor | None = None) -> Tensor:
        return self.hscrf.marginals(states, lengths, mask=mask)

    def span_probabilities(
        self, states: Tensor, spans: SpanRows, lengths: Lengths = None, *, mask: Tensor | None = None
    ) -> list[Tensor]:
        return self.hscrf.span_probabilities(states, spans, lengths, mask=mask)
