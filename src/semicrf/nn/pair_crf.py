"""The word-level CRF of Ye & Ling (2018), whose transitions depend on the encoder's state."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from semicrf.lattice.assembly import SpanRows, assemble_segments
from semicrf.nn.autograd import Scores
from semicrf.nn.chain import PREFIXES, Scheme, chain_path
from semicrf.nn.crf import forbid
from semicrf.nn.lattice import Lengths, TensorLattice
from semicrf.nn.layer import SpanLayer, check_size
from semicrf.schemes import to_spans
from semicrf.spans import OUTSIDE, Span


class PairCRF(SpanLayer):
    """A chain over legal BIOES tags, in which a pair scores `W[previous, next] . h + b[previous, next]`."""

    def __init__(self, input_size: int, num_labels: int, *, outside: int | None = None) -> None:
        super().__init__(num_labels, outside)
        self._names = [OUTSIDE if label == outside else str(label) for label in range(num_labels)]
        tags = [[(OUTSIDE, "")] if name == OUTSIDE else [(prefix, name) for prefix in PREFIXES] for name in self._names]
        self._scheme = Scheme([tag for own in tags for tag in own])
        self._labels = [label for label, own in enumerate(tags) for _ in own]
        count = len(self._labels)
        self.pairs = nn.Linear(input_size, (count + 1) * count)  # the last "previous" is the start
        self.end_scores = nn.Parameter(torch.zeros(count))

    def lattice(self, inputs: Tensor, lengths: Lengths = None) -> TensorLattice:
        """Each of its segments is one token, and its labels are the tags."""
        check_size("states", inputs, self.pairs.in_features)
        count, scheme = len(self._labels), self._scheme
        moves, opening = torch.split(torch.unflatten(self.pairs(inputs), 2, (count + 1, count)), [count, 1], dim=2)
        first = torch.arange(inputs.shape[1], device=inputs.device)[:, None, None] == 0
        start, end = forbid(torch.zeros_like(self.end_scores), scheme.starts), forbid(self.end_scores, scheme.ends)
        return TensorLattice(Scores(opening * first, forbid(moves, scheme.moves), None, None, start, end), lengths)

    def _checked(
        self, lattice: TensorLattice, spans: SpanRows, *, whole_paths: bool
    ) -> list[list[tuple[int, int, str]]]:
        segments = assemble_segments(
            spans, lattice.parts, whole_paths=whole_paths, outside=self.outside, labels=self.num_labels
        )
        bounds, starts, ends, labels = (column.tolist() for column in segments)
        named = list(zip(starts, ends, map(self._names.__getitem__, labels), strict=True))
        return [named[first:last] for first, last in pairwise(bounds)]

    def path_losses(self, lattice: TensorLattice, spans: SpanRows, *, strict: bool = True) -> Tensor:
        paths = self._checked(lattice, spans, whole_paths=True)
        tags = [tag for path in paths for start, end, name in path for tag in self._scheme.run(name, end - start)]
        return lattice.log_loss(chain_path(np.array(tags, np.int64), lattice.parts.lengths), strict=strict)

    def spans_of(self, path: list[Span[int]]) -> list[Span[int]]:
        return [
            Span(start, end, int(name))
            for start, end, name in to_spans([self._scheme.tags[step.label] for step in path])
        ]

    def label_marginals(self, lattice: TensorLattice) -> Tensor:
        by_tag = lattice.marginals()[:, :, 0]
        labels = torch.tensor(self._labels, device=by_tag.device)
        return by_tag.new_zeros(*by_tag.shape[:2], self.num_labels).index_add(2, labels, by_tag)

    def probabilities_in(self, lattice: TensorLattice, spans: SpanRows) -> list[Tensor]:
        return lattice.constant(
            self._scheme.span_probabilities(lattice.parts, self._checked(lattice, spans, whole_paths=False))
        )
