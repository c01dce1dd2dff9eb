"""A folder of runs. Each leaves a small file of scores, and is not run again."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from semicrf import api
from semicrf.errors import InputError
from semicrf.evaluation import evaluate
from semicrf.formats import read
from semicrf.reproduce.published import ROWS
from semicrf.spans import Sentence
from semicrf.storage import remove_checkpoint, replacing
from semicrf.tagging import Tagger
from semicrf.tagging.options import Progress


class Scores(NamedTuple):
    """F1, from 0 to 100."""

    dev: float
    test: float
    alone: float  # on test, with each sentence apart from its document
    lengths: dict[str, float]  # on test


Results = dict[int, dict[int, Scores]]  # by row, and then by seed


def _scores(tagger: Tagger, dev: list[Sentence], test: list[Sentence]) -> Scores:
    on_dev, on_test = (evaluate(part, tagger.tag_many(part, probabilities=False)) for part in (dev, test))
    alone = evaluate(test, tagger.tag_many((sentence.tokens for sentence in test), probabilities=False))
    lengths = {length: 100 * score.f1 for length, score in on_test.lengths.items()}
    return Scores(100 * on_dev.f1, 100 * on_test.f1, 100 * alone.f1, lengths)


class Experiment:
    """The runs of one recipe on one set of data. A folder refuses any other, so that a table never mixes them."""

    def __init__(
        self, folder: Path, train: Path, dev: Path, test: Path, vectors: Path, recipe: str, epochs: int | None
    ) -> None:
        self._folder, self._vectors, self._recipe, self._epochs = folder, vectors, recipe, epochs
        self._corpora = [read(path) for path in (train, dev, test)]
        digest = hashlib.sha256()
        for corpus in self._corpora:
            digest.update(json.dumps([(s.tokens, list(map(tuple, s.spans))) for s in corpus]).encode())
        with vectors.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
        self._settings = {"data": digest.hexdigest(), "recipe": recipe, "epochs": epochs}

    def _path(self, model: str, seed: int | str) -> Path:
        return self._folder / f"{model}-seed-{seed}.json"

    def results(self) -> Results:
        """Every finished run in the folder."""
        results: Results = {}
        for number, row in ROWS.items():
            found = {}
            for path in self._folder.glob(self._path(row.model, "*").name):
                try:
                    record = json.loads(path.read_bytes())
                    other = [name for name, value in self._settings.items() if record[name] != value]
                    found[record["seed"]] = Scores(**record["decoders"][row.decoder])
                except (LookupError, TypeError, ValueError):
                    raise InputError(f"{path}: the file is damaged. Delete it, and that run is made again.") from None
                if other:
                    raise InputError(f"{path}: this run differs in its {other[0]}. Choose another --output.")
            if found:
                results[number] = dict(sorted(found.items()))
        return results

    def missing(self, rows: list[int], seeds: list[int]) -> list[tuple[str, int]]:
        """The models and seeds that are still to be trained."""
        done = self.results()
        return list(dict.fromkeys((ROWS[n].model, seed) for seed in seeds for n in rows if seed not in done.get(n, ())))

    def run(
        self, model: str, seed: int, threads: int | None, device: str | None, progress: Callable[[Progress], None]
    ) -> None:
        (train, dev, test), path = self._corpora, self._path(model, seed)
        tagger = api.train(
            train,
            dev,
            model,
            seed,
            vectors=self._vectors,
            recipe=self._recipe,
            epochs=self._epochs,
            threads=threads,
            device=device,
            checkpoint=path.with_suffix(""),
            progress=progress,
        )
        scores = {name: _scores(tagger.with_decoder(name), dev, test)._asdict() for name in tagger.decoders}
        with replacing(path) as file:
            file.write(json.dumps({**self._settings, "seed": seed, "decoders": scores}, indent=1).encode())
        remove_checkpoint(path.with_suffix(""))
