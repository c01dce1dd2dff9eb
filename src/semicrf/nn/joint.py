"""Ye & Ling's joint training and decoding of a word-level CRF and a hybrid semi-Markov CRF."""

import torch
from torch import Tensor, nn

from semicrf.lattice import RankedPath
from semicrf.lattice.assembly import SpanRows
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
    ) -> Tensor:
        first, second = (
            layer(states, spans, lengths, mask=mask, reduction=reduction) for layer in (self.hscrf, self.crf)
        )
        return torch.add(first, second)

    @uncompiled
    @torch.no_grad()
    def top_k(
        self, states: Tensor, k: int, lengths: Lengths = None, *, mask: Tensor | None = None
    ) -> list[list[RankedPath]]:
        """The best `k` among both layers' best `k`. `log_prob` is the mean of the two layers' log probabilities."""
        kept = Kept(kept_positions(states, lengths, mask))
        layers = [(layer, layer.lattice(kept.pack(states), kept.lengths)) for layer in (self.hscrf, self.crf)]
        found: list[dict[tuple[Span[int], ...], float]] = [{} for _ in kept.lengths]
        for layer, lattice in layers:
            rows = (
                [[path] for path in lattice.best()]
                if k == 1
                else [[p for p, _ in ranked] for ranked in lattice.top_k(k)]
            )
            for rank in range(max(map(len, rows), default=0)):
                paths = [layer.spans_of(row[min(rank, len(row) - 1)]) for row in rows]
                first, second = (judge.path_losses(own, paths, strict=False) for judge, own in layers)
                for candidates, path, loss in zip(found, paths, (first + second).tolist(), strict=True):
                    if loss < torch.inf:  # the CRF can propose a span that is over the HSCRF's cap
                        candidates[tuple(path)] = -loss / 2
        return [
            [
                RankedPath(kept.unpack_spans(row, path), candidates[path])
                for path in sorted(candidates, key=lambda p: -candidates[p])[:k]
            ]
            for row, candidates in enumerate(found)
        ]

    def decode(self, states: Tensor, lengths: Lengths = None, *, mask: Tensor | None = None) -> list[list[Span[int]]]:
        return [ranked[0].spans for ranked in self.top_k(states, 1, lengths, mask=mask)]

    def marginals(self, states: Tensor, lengths: Lengths = None, *, mask: Tensor | None = None) -> Tensor:
        return self.hscrf.marginals(states, lengths, mask=mask)

    def span_probabilities(
        self, states: Tensor, spans: SpanRows, lengths: Lengths = None, *, mask: Tensor | None = None
    ) -> list[Tensor]:
        return self.hscrf.span_probabilities(states, spans, lengths, mask=mask)
