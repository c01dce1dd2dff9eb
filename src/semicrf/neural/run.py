"""One training run, step by step. A step depends only on the seed, its number and the state that is checkpointed."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from semicrf.encoding.context import number_clues
from semicrf.lattice.arrays import Ints
from semicrf.lattice.paths import Triple
from semicrf.neural import processes
from semicrf.neural.checkpoints import Checkpoint, deferred_interrupt
from semicrf.neural.devices import has_fast_bfloat16
from semicrf.neural.mentions import Memory
from semicrf.neural.network import Beside, Gold, Network
from semicrf.neural.optimiser import Optimiser
from semicrf.neural.recipes import Recipe
from semicrf.tagging.corpus import Corpus
from semicrf.tagging.decoding import Decoding
from semicrf.tagging.options import Options, Progress

_MOST_EPOCHS = 100  # that a small corpus is raised to
_FEWEST_ROWS, _STEPS_IN_A_SMALL_CORPUS = 4, 50
_HELD_FOR = 0.7  # of the steps

SpansByRow = Sequence[list[Triple] | None]


class HeldOut(NamedTuple):
    """The last rows, which training leaves out until `tune` has chosen the decoders on them."""

    first_row: int
    tune: Callable[[], dict[str, Decoding]]


@dataclass
class _Standing:
    step: int = 0
    loss: float = 0.0  # summed over this epoch's rows
    rows: int = 0
    f1: float | None = None
    best_f1: float = -1.0
    best_epoch: int = 0
    cost: float | None = None
    decoders: dict[str, dict[str, Any]] | None = None  # once they are tuned on held-out rows


class Run:
    """`average` is the network to judge and to keep. `spans` has each row's, or `None` to leave it out."""

    def __init__(self, network: Network, recipe: Recipe, corpus: Corpus, spans: SpansByRow, options: Options) -> None:
        self._network, self._recipe, self._corpus, self._spans, self._options = network, recipe, corpus, spans, options
        batch, self._shared = corpus.batch, processes.shared(network)
        memory = Memory(batch, network.architecture.output).to(network.device) if network.mentions else None
        clues = number_clues(network.clues.numbering, batch) if network.clues else None
        self._numbered, self._beside = network.encoder.reader.read(batch), Beside(clues, memory)
        shared = {id(network.encoder.reader): network.encoder.reader}
        self.average = copy.deepcopy(network, shared).requires_grad_(False).eval()  # the vocabulary is not copied
        self._best: dict[str, torch.Tensor] = {}
        self._now = _Standing(cost=corpus.partial.cost if corpus.partial else None)

        schedule = recipe.schedule
        small = 1 if schedule.sgd else min(len(spans) / _STEPS_IN_A_SMALL_CORPUS / schedule.rows, 1)
        self._rows = max(int(schedule.rows * small), _FEWEST_ROWS)
        self._steps = len(self._groups(0))
        needed = min(math.ceil(schedule.fewest_steps / self._steps), _MOST_EPOCHS)
        self._epochs = options.epochs or max(schedule.epochs, needed)
        self._optimiser = Optimiser(network, self.average, schedule, self._epochs, self._steps)
        self._mixed = schedule.mixed_precision and has_fast_bfloat16(network.device)

    def _groups(self, epoch: int) -> list[Ints]:
        random = np.random.default_rng([self._options.seed, epoch])
        groups = self._numbered.groups(random, self._rows, self._recipe.schedule.tokens)
        return [groups[index] for index in random.permutation(len(groups))]

    def _stateful(self) -> dict[str, Any]:
        owners = {"network": self._network, "average": self.average, "optimiser": self._optimiser}
        return owners | ({"memory": self._beside.memory} if self._beside.memory else {})

    def resume(self, checkpoint: Checkpoint) -> bool:
        if found := checkpoint.read(insist=self._options.resume):
            self._now, self._best = _Standing(**found[0]), found[1].get("best", {})
            for name, owner in self._stateful().items():
                owner.load_state_dict(found[1][name])
        return bool(found)

    def _step(self, rows: Ints) -> None:
        """Each process takes its share of the rows. One that has none takes the first, with no weight."""
        now, random = self._now, np.random.default_rng([self._options.seed, self._now.step, 1])
        seed, device, corpus = int(random.integers(2**62)) + processes.rank(), self._network.device, self._corpus
        (torch.default_generator if device.type == "cpu" else torch).manual_seed(seed)
        own, lengths = np.array_split(rows, count := processes.count())[processes.rank()], corpus.batch.lengths
        weights = count * len(own) / len(rows), float(count * lengths[own].sum() / lengths[rows].sum())
        own = own if len(own) else rows[:1]
        inputs = self._numbered.take(own, alone=random.random() < self._recipe.noise.documents)
        gold = Gold([self._spans[row] or [] for row in own], corpus.unknown, now.cost, *weights)
        with torch.autocast("cpu", torch.bfloat16, enabled=self._mixed):
            loss, in_spans = self._shared(inputs, corpus.batch, own, gold, self._beside)
        self._optimiser.step(loss, now.step)
        mean, in_spans = processes.summed(loss.item() / count, in_spans * (gold.row_weight > 0))
        now.loss, now.rows = now.loss + mean * len(rows), now.rows + len(rows)
        if corpus.partial and now.cost is not None:
            now.cost += float(corpus.partial.gain * (in_spans - corpus.partial.share * lengths[rows].sum()))

    @property
    def tuned(self) -> dict[str, Decoding] | None:
        return {name: Decoding(**own) for name, own in self._now.decoders.items()} if self._now.decoders else None

    def _finished(self) -> bool:
        done, patience = self._now.step // self._steps, self._recipe.schedule.patience
        stalled = patience and self._best and not self._options.epochs and done - self._now.best_epoch >= patience
        return done == self._epochs or bool(stalled and 2 * done >= self._epochs)

    def train(self, dev_f1: Callable[[], float] | None, held: HeldOut | None, checkpoint: Checkpoint | None) -> bool:
        """Leaves the best weights in `average`. It returns false if Ctrl-C stopped it."""
        now, groups = self._now, self._groups(self._now.step // self._steps)
        with deferred_interrupt() as interrupted:
            while not self._finished():
                if held and not now.decoders and now.step >= _HELD_FOR * self._epochs * self._steps:
                    now.decoders = {name: asdict(decoding) for name, decoding in held.tune().items()}
                end = held.first_row if held and not now.decoders else len(self._spans)
                if rows := [
                    row for row in groups[now.step % self._steps] if row < end and self._spans[row] is not None
                ]:
                    self._step(np.array(rows))
                now.step += 1
                epoch, within = divmod(now.step, self._steps)
                loss, stop = now.loss / max(now.rows, 1), processes.summed(interrupted.is_set())[0] > 0
                if not within:
                    now.loss, now.rows, groups = 0.0, 0, self._groups(epoch)
                    if dev_f1 and (f1 := dev_f1()) >= now.best_f1:
                        now.best_f1, now.best_epoch, self._best = f1, epoch, copy.deepcopy(self.average.state_dict())
                    now.f1 = f1 if dev_f1 else None
                if checkpoint and (stop or not within) and not processes.rank():
                    states = {name: owner.state_dict() for name, owner in self._stateful().items()}
                    checkpoint.write(asdict(now), {**states, "best": self._best})
                self._options.report(Progress(now.step / self._steps, self._epochs, loss, now.f1))
                if stop:
                    break
        if self._best:
            self.average.load_state_dict(self._best)
        return self._finished()
