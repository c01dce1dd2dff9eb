"""Restricts a lattice to the paths that agree with what is known. Masks go on the token part, to reach the tail."""

import numpy as np

from semicrf.lattice.arrays import BEGIN, END, INSIDE, ROLES, SINGLE, Floats, Ints, Parts, Rows
from semicrf.lattice.kernels import Segments


def new_mask(positions: int, labels: int) -> Floats:
    """`[position, role, label]`: scores to add, of which none forbids yet."""
    return np.zeros((positions, len(ROLES), labels), np.float32)


def masked(parts: Parts, mask: Floats) -> Parts:
    token = parts.token.copy()
    token[..., : mask.shape[2] * parts.twins] += mask.repeat(parts.twins, axis=2) if parts.twins > 1 else mask
    return parts._replace(token=token)


def roles_in(sizes: Ints) -> tuple[Ints, Ints]:
    """For each token of segments of these sizes, its place in its segment and its role."""
    within = np.arange(sizes.sum()) - (sizes.cumsum() - sizes).repeat(sizes)
    roles = np.array([[INSIDE, END], [BEGIN, SINGLE]])
    return within, roles[1 * (within == 0), 1 * (within == sizes.repeat(sizes) - 1)]


def force(mask: Floats, starts: Ints, ends: Ints, labels: Ints) -> None:
    """Leave the tokens of each segment only the role and the label that they have in it. They must not overlap."""
    sizes = ends - starts
    within, roles = roles_in(sizes)
    cells = (starts.repeat(sizes) + within, roles, labels.repeat(sizes))
    kept = mask[cells]
    mask[cells[0]] = -np.inf
    mask[cells] = kept


def agreement(rows: Rows, known: Segments, outside: int | None = None, cost: float = 0.0) -> Floats:
    """Leaves the paths that hold every `known` segment. Each other span pays `cost`, unless it is `outside`."""
    mask = new_mask(rows.positions, rows.labels)
    firsts = rows.firsts.repeat(np.diff(known.bounds))
    mask[:, [SINGLE, BEGIN]] = np.where(np.arange(mask.shape[2]) == outside, 0.0, -cost)
    mask[firsts + known.starts] = 0
    force(mask, firsts + known.starts, firsts + known.ends, known.labels)
    return mask


def agreeing(parts: Parts, known: Segments, outside: int | None = None, cost: float = 0.0) -> Parts:
    return masked(parts, agreement(parts, known, outside, cost))
