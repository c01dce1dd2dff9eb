"""Ye & Ling's joint decoding: lattices over the same rows each propose paths, and the sum of their scores chooses."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from semicrf.lattice import inference, search
from semicrf.lattice.arrays import Floats, Parts
from semicrf.lattice.assembly import assemble_segments
from semicrf.lattice.distribution import RankedPath
from semicrf.lattice.kernels import Segments


def best_paths(lattices: Sequence[Parts], below: int) -> Segments:
    """For each row, the segments of the best proposal whose label is `below` a limit."""
    if len(lattices) == 1:
        return inference.best_paths(lattices[0], below=below)
    proposals = [inference.best_paths(parts) for parts in lattices]
    return choose(proposals, [partial(inference.path_scores, parts) for parts in lattices], below)


def choose(proposals: Sequence[Segments], judges: Sequence[Callable[[Segments], Floats]], below: int) -> Segments:
    """Likewise, given each lattice's proposal and what scores paths in it."""
    winners = np.array([[judge(paths) for judge in judges] for paths in proposals]).sum(axis=1).argmax(axis=0)
    chosen = []
    for index, paths in enumerate(proposals):
        rows = inference.rows_of(paths)
        chosen.append(np.stack([rows, *paths[1:]])[:, (winners[rows] == index) & (paths.labels < below)])
    columns = np.concatenate(chosen, axis=1)
    rows, starts, ends, labels = columns.take(columns[0].argsort(kind="stable"), axis=1)
    return Segments(rows.searchsorted(np.arange(len(winners) + 1)), starts, ends, labels)


def top_paths(lattices: Sequence[Parts], k: int) -> list[list[RankedPath]]:
    """For each row, the best `k` among each lattice's best `k`, with the mean of their log probabilities."""
    log_z = np.mean([inference.log_partition(parts) for parts in lattices], axis=0)
    inference.require_paths(log_z)
    found = []
    for row in range(len(log_z)):
        alone = [search.row_alone(parts, row) for parts in lattices]
        paths = list(dict.fromkeys(tuple(path) for parts in alone for path, _ in search.top_paths(parts, 0, k)))
        copies = np.zeros(len(paths), np.int64)
        repeated = [parts._replace(firsts=copies, lengths=parts.lengths[copies]) for parts in alone]
        segments = assemble_segments(paths, repeated[0], whole_paths=True)
        log_probs = np.mean([inference.path_scores(parts, segments) for parts in repeated], axis=0) - log_z[row]
        ranked = [index for index in np.argsort(-log_probs, kind="stable")[:k] if log_probs[index] > -np.inf]
        found.append([RankedPath(list(paths[index]), min(float(log_probs[index]), 0.0)) for index in ranked])
    return found
