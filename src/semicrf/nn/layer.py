"""What the layers that take and give spans have in common."""

from typing import Literal

import torch
from torch import Tensor, nn

from semicrf.errors import InputError
from semicrf.lattice import RankedPath
from semicrf.lattice.inference import only, spans_by_row
from semicrf.lattice.kernels import Segments
from semicrf.lattice.masks import agreement
from semicrf.lattice.paths import SpanRows, assemble_segments
from semicrf.nn.engine import Scores
from semicrf.nn.lattice import Lengths, TensorLattice, uncompiled
from semicrf.nn.masks import Kept, kept_positions
from semicrf.spans import Span

Reduction = Literal["mean", "sum", "token_mean", "none"]
# With no cap, segments of up to this many tokens are scored whole, and longer ones run through the tail.
SCORED_WHOLE = 6


def share_of(reduction: Reduction, kept: Kept) -> float | None:
    """What multiplies the sum of the rows' losses, unless they stay apart."""
    lengths = kept.lengths.tolist()
    shares = {"mean": 1 / max(len(lengths), 1), "sum": 1.0, "token_mean": 1 / max(sum(lengths), 1), "none": None}
    if reduction not in shares:
        raise InputError(f"reduction is {reduction!r}; expected 'mean', 'sum', 'token_mean' or 'none'.")
    return shares[reduction]


def check_size(name: str, inputs: Tensor, size: int) -> None:
    if inputs.ndim != 3 or inputs.shape[2] != size:
        raise InputError(f"{name} has shape {tuple(inputs.shape)}; expected [batch, position, {size}].")


class SpanLayer(nn.Module):
    """A distribution over labelled spans, given `inputs[batch, position, ...]`.

    Spans are `(start, end, label index)`, half-open, in a list for each row. Positions past a row's `lengths`, or
    where `mask` is false, are removed; offsets still count them.

    Args:
        num_labels: How many labels there are, `outside` included.
        outside: The index of the label `O`. Its segments are one token long. They need not be listed in gold spans,
            and are left out of decoded ones.
    """

    caps: list[int | None] | None = None  # on each label's length
    twins = 1

    def __init__(self, num_labels: int, outside: int | None) -> None:
        super().__init__()
        if num_labels < 1 or not 0 <= (outside or 0) < num_labels:
            raise InputError(
                f"num_labels is {num_labels} and outside is {outside}; expected a count, and an index below it."
            )
        self.num_labels, self.outside = num_labels, outside

    def scores(self, inputs: Tensor) -> Scores:
        raise NotImplementedError

    def lattice(self, inputs: Tensor, lengths: Lengths = None) -> TensorLattice:
        """The distribution itself, for rows that have no holes."""
        return TensorLattice(self.scores(inputs), lengths, self.caps, self.twins)

    def spans_of(self, path: list[Span[int]]) -> list[Span[int]]:
        return [span for span in path if span.label != self.outside]

    def decoded(self, kept: Kept, paths: Segments) -> list[list[Span[int]]]:
        """At the caller's offsets, and less those labelled `outside`."""
        rows = spans_by_row(paths if self.outside is None else only(paths, paths.labels != self.outside))
        return [kept.unpack_spans(row, spans) for row, spans in enumerate(rows)]

    def _open(self, inputs: Tensor, lengths: Lengths, mask: Tensor | None) -> tuple[Kept, TensorLattice]:
        kept = Kept(kept_positions(inputs, lengths, mask))
        return kept, self.lattice(kept.pack(inputs), kept.lengths)

    @uncompiled
    def forward(
        self,
        inputs: Tensor,
        spans: SpanRows,
        lengths: Lengths = None,
        *,
        mask: Tensor | None = None,
        reduction: Reduction = "mean",
        unknown: Tensor | None = None,
        unmarked_cost: float = 0.0,
    ) -> Tensor:
        """The negative log-likelihood of the gold spans; by default, its mean over rows.

        Where `unknown[batch, position]` is true, a token in no gold span may have any label, and all are summed over.
        Each span that a path puts there pays `unmarked_cost`, which is minus the log of its chance to go unmarked.
        """
        kept, lattice = self._open(inputs, lengths, mask)
        rows, share = lattice.rows, share_of(reduction, kept)
        free = None if unknown is None else kept.pack_flags("unknown", unknown)
        gold = assemble_segments(kept.pack_spans(spans), rows, whole_paths=True, outside=self.outside, unknown=free)
        return lattice.log_loss(gold if free is None else agreement(rows, gold, self.outside, unmarked_cost), share)

    @uncompiled
    @torch.no_grad()
    def decode(self, inputs: Tensor, lengths: Lengths = None, *, mask: Tensor | None = None) -> list[list[Span[int]]]:
        """The best spans of each row."""
        kept, lattice = self._open(inputs, lengths, mask)
        return self.decoded(kept, lattice.engine.best_paths())

    @uncompiled
    @torch.no_grad()
    def top_k(
        self, inputs: Tensor, k: int, lengths: Lengths = None, *, mask: Tensor | None = None
    ) -> list[list[RankedPath]]:
        """For each row, up to `k` pairs `(spans, log_prob)`, best first."""
        kept, lattice = self._open(inputs, lengths, mask)
        return [
            [RankedPath(kept.unpack_spans(row, self.spans_of(path)), log_prob) for path, log_prob in ranked]
            for row, ranked in enumerate(lattice.top_k(k))
        ]

    @uncompiled
    def marginals(self, inputs: Tensor, lengths: Lengths = None, *, mask: Tensor | None = None) -> Tensor:
        """`[batch, position, label]`: the probability that a token is in a span of each label; differentiable."""
        kept, lattice = self._open(inputs, lengths, mask)
        return kept.unpack(lattice.token_marginals())

    @uncompiled
    def span_probabilities(
        self, inputs: Tensor, spans: SpanRows, lengths: Lengths = None, *, mask: Tensor | None = None
    ) -> list[Tensor]:
        """For each row, the exact probability of each span asked about."""
        kept, lattice = self._open(inputs, lengths, mask)
        return lattice.span_probabilities(kept.pack_spans(spans))


class SegmentLayer(SpanLayer):
    """A semi-Markov layer: it has a score for each pair of neighbouring labels, and a hard cap or none."""

    def __init__(self, num_labels: int, max_length: int | None, outside: int | None) -> None:
        super().__init__(num_labels, outside)
        if max_length is not None and max_length < 1:
            raise InputError(f"max_length is {max_length}; expected a positive integer or None.")
        self.longest = max_length or SCORED_WHOLE
        self.caps = [1 if label == outside else max_length for label in range(num_labels)]
        self.transitions = nn.Parameter(torch.zeros(num_labels, num_labels))
        self.start_scores = nn.Parameter(torch.zeros(num_labels))
        self.end_scores = nn.Parameter(torch.zeros(num_labels))

    def _scores_of(self, token: Tensor | None, length: Tensor | None, span: Tensor | None) -> Scores:
        return Scores(span, self.transitions, token, length, self.start_scores, self.end_scores)
