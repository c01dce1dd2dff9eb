"""Ye & Ling's joint decoding: lattices over the same rows each propose paths, and the sum of their scores chooses."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from semicrf.lattice import inference, search
from semicrf.lattice.arrays import Floats, Ints, Parts
from semicrf.lattice.kernels import Segments
from semicrf.lattice.masks import roles_in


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


def _taken(paths: Segments, order: Ints) -> Segments:
    """Those rows, in that order."""
    sizes = np.diff(paths.bounds)[order]
    taken = paths.bounds[order].repeat(sizes) + roles_in(sizes)[0]
    return Segments(np.append(0, sizes.cumsum()), *(column[taken] for column in paths[1:]))


def top_paths(lattices: Sequence[Parts], k: int, below: int | None = None) -> search.Ranked:
    """For each row, the best `k` among each lattice's best `k`. A score is the mean of their log probabilities."""
    log_z = sum(map(inference.log_partition, lattices[1:]), inference.log_partition(lattices[0])) / len(lattices)
    inference.require_paths(log_z)
    if len(lattices) == 1:
        scores, paths = search.top_paths(lattices[0], k, below=below)
        return search.Ranked(scores - log_z[:, None], paths)

    proposals = [search.top_paths(parts, k) for parts in lattices]
    sizes = np.concatenate([np.diff(own.paths.bounds) for own in proposals])
    columns = map(np.concatenate, zip(*(own.paths[1:] for own in proposals), strict=True))
    paths, real = Segments(np.append(0, sizes.cumsum()), *columns), [own.scores > -np.inf for own in proposals]
    rows = np.concatenate([np.indices(own.shape)[0].ravel() for own in real])
    repeated = [parts._replace(firsts=parts.firsts[rows], lengths=parts.lengths[rows]) for parts in lattices]
    scores = np.mean([inference.path_scores(parts, paths) for parts in repeated], axis=0) - log_z[rows]
    spelt, seen = np.stack(paths[1:], axis=1), set()
    for index, (is_real, row) in enumerate(zip(np.concatenate(real, axis=None), rows.tolist(), strict=True)):
        key = row, spelt[paths.bounds[index] : paths.bounds[index + 1]].tobytes()
        if key in seen or not is_real:
            scores[index] = -np.inf
        seen.add(key)
    order = np.lexsort((-scores, rows)).reshape(len(log_z), sum(own.shape[1] for own in real))[:, :k]
    paths = _taken(paths, order.ravel())
    return search.Ranked(scores[order], paths if below is None else inference.only(paths, paths.labels < below))
