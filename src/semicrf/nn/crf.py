"""A linear-chain CRF over tags."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semicrf.errors import InputError
from semicrf.lattice import inference
from semicrf.lattice.masks import agreement
from semicrf.nn.chain import Scheme, chain_path
from semicrf.nn.engine import Scores
from semicrf.nn.lattice import Lengths, TensorLattice, uncompiled
from semicrf.nn.layer import Reduction, check_size, share_of
from semicrf.nn.masks import Kept, flags, kept_positions
from semicrf.schemes import split_tag

IGNORED = -100


def _forbid(scores: Tensor, legal: np.ndarray[Any, np.dtype[np.bool_]]) -> Tensor:
    return scores.masked_fill(torch.from_numpy(~legal).to(scores.device), -torch.inf)


class CRF(nn.Module):
    """Its input is `emissions[batch, position, tag]`. Masked positions are removed, and their neighbours meet.

    Args:
        num_tags: How many tags there are.
        tag_names: Their names in BIO, BIOES, BILOU or BMES. With them, only well-formed sequences are legal.
    """

    def __init__(self, num_tags: int, *, tag_names: Sequence[str] | None = None) -> None:
        super().__init__()
        tags = [tag for tag in map(split_tag, tag_names or ()) if tag]
        if num_tags < 1 or (tag_names is not None and not len(set(tags)) == len(tag_names) == num_tags):
            raise InputError(f"Expected {num_tags} tags, at least one, with distinct names such as O and B-PER.")
        self.num_tags, self._scheme = num_tags, Scheme(tags) if tags else None
        self.transitions = nn.Parameter(torch.zeros(num_tags, num_tags))
        self.start_transitions = nn.Parameter(torch.zeros(num_tags))
        self.end_transitions = nn.Parameter(torch.zeros(num_tags))

    @uncompiled
    def lattice(self, emissions: Tensor, lengths: Lengths = None) -> TensorLattice:
        """Each of its segments is one token, and its labels are the tags."""
        check_size("emissions", emissions, self.num_tags)
        moves: list[Tensor] = [self.transitions, self.start_transitions, self.end_transitions]
        if self._scheme:
            moves = list(map(_forbid, moves, (self._scheme.moves, self._scheme.starts, self._scheme.ends)))
        return TensorLattice(Scores(None, moves[0], emissions, None, moves[1], moves[2]), lengths, 1)

    def _open(self, emissions: Tensor, mask: Tensor | None) -> tuple[Kept, TensorLattice]:
        kept = Kept(kept_positions(emissions, None, mask))
        return kept, self.lattice(kept.pack(emissions), kept.lengths)

    @uncompiled
    def forward(
        self,
        emissions: Tensor,
        tags: Tensor,
        mask: Tensor | None = None,
        reduction: Reduction = "mean",
        *,
        unknown: Tensor | None = None,
    ) -> Tensor:
        """The negative log-likelihood of `tags[batch, position]`, where -100 masks; by default, its mean over rows.

        Where `unknown[batch, position]` is true, the tag is not read, and all are summed over.
        """
        present = kept_positions(emissions, None, mask)
        if tags.shape != present.shape or tags.is_floating_point():
            raise InputError(
                f"tags is {tags.dtype} of shape {tuple(tags.shape)}; expected integers of shape {present.shape}."
            )
        gold = tags.numpy(force=True).astype(np.int64, copy=False)
        known = present & (gold != IGNORED)
        kept = Kept(known if unknown is None else known | (present & flags("unknown", unknown, present.shape)))
        known = known if unknown is None else known & ~flags("unknown", unknown, present.shape)
        if np.count_nonzero(wrong := known & (gold.view(np.uint64) >= self.num_tags)):
            cell = np.argwhere(wrong)[0].tolist()
            raise InputError(f"tags{cell} is {gold[tuple(cell)]}; expected a tag below {self.num_tags}, or {IGNORED}.")
        lattice = self.lattice(kept.pack(emissions), kept.lengths)
        path, share = chain_path(gold[kept.mask], kept.lengths), share_of(reduction, kept)
        return lattice.log_loss(
            path if unknown is None else agreement(lattice.rows, inference.only(path, known[kept.mask])), share
        )

    @uncompiled
    @torch.no_grad()
    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        """The best tags of each row, one for each position that is not masked."""
        paths = self._open(emissions, mask)[1].engine.best_paths()
        tags = paths.labels.tolist()
        return [tags[first:last] for first, last in pairwise(paths.bounds.tolist())]

    @uncompiled
    @torch.no_grad()
    def top_k(self, emissions: Tensor, k: int, mask: Tensor | None = None) -> list[list[tuple[list[int], float]]]:
        """For each row, up to `k` pairs `(tags, log_prob)`, best first."""
        rows = self._open(emissions, mask)[1].top_k(k)
        return [[([span.label for span in path], log_prob) for path, log_prob in ranked] for ranked in rows]

    @uncompiled
    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """`[batch, position, tag]`, and 0 where masked. It is differentiable."""
        kept, lattice = self._open(emissions, mask)
        return kept.unpack(lattice.token_marginals())

    @uncompiled
    def span_probabilities(
        self, emissions: Tensor, spans: Sequence[Iterable[Any]], mask: Tensor | None = None
    ) -> list[Tensor]:
        """For each row, the exact probability of each `(start, end, label name)`. It needs `tag_names`."""
        if self._scheme is None:
            raise InputError("To tell which tags spell a span, the CRF needs tag_names.")
        kept, lattice = self._open(emissions, mask)
        return lattice.constant(*self._scheme.span_probabilities(lattice, kept.pack_spans(spans)))
