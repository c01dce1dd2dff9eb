"""Results beside the published ones, as Markdown tables and SVG plots."""

import warnings
from collections.abc import Iterable, Iterator
from statistics import mean, stdev

from scipy import stats

from semicrf.evaluation import line_chart
from semicrf.reproduce import published
from semicrf.reproduce.published import ROWS
from semicrf.reproduce.runs import Results

FEWEST_SEEDS = 3  # for a deviation or a t-test
Cells = Iterable[object]


def _table(title: str, heading: list[str], rows: Iterable[Cells]) -> str:
    lines = [[f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells] for cells in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return f"## {title}\n\n" + "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def _test_f1(results: Results, row: int) -> list[float]:
    return [scores.test for scores in results[row].values()]


def _spread(values: list[float]) -> str:
    return f"{mean(values):.2f}" + (f" ± {stdev(values):.2f}" if len(values) >= FEWEST_SEEDS else "")


def _published(row: int) -> str:
    return f"{ROWS[row].mean:.2f} ± {ROWS[row].deviation:.2f}"


def p_value(results: Results, first: int, second: int) -> float | None:
    """Two-sided: paired where the rows are the same runs under two decoders, and otherwise Welch's."""
    a, b = _test_f1(results, first), _test_f1(results, second)
    if min(len(a), len(b)) < FEWEST_SEEDS:
        return None
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # runs may well score the same
        same_runs = ROWS[first].model == ROWS[second].model
        p = (stats.ttest_rel(a, b) if same_runs else stats.ttest_ind(a, b, equal_var=False)).pvalue
    return float(p) if p <= 1 else 1.0


def _claims(results: Results) -> Iterator[Cells]:
    for claim, pairs in published.CLAIMS.items():
        for first, second in pairs:
            if first in results and second in results:
                gain = mean(_test_f1(results, first)) - mean(_test_f1(results, second))
                if (p := p_value(results, first, second)) is None:
                    verdict = "too few seeds"
                else:
                    verdict = "not shown" if p >= published.SIGNIFICANCE else "borne out" if gain > 0 else "reversed"
                theirs = f"{ROWS[first].mean - ROWS[second].mean:+.2f}"
                yield claim, f"{first} over {second}", f"{gain:+.2f}", theirs, "" if p is None else f"{p:.2g}", verdict


def _maxima(results: Results) -> Iterator[Cells]:
    for row, highest in published.MAXIMA.items():
        ours = (_spread(_test_f1(results, row)), max(_test_f1(results, row))) if row in results else ("", "")
        yield ROWS[row].name, *ours, _published(row), highest
    for work, figures in published.EARLIER_WORK.items():
        yield work, "", "", *figures


def _by_length(results: Results, row: int) -> list[float]:
    """NaN for a length that the test data and the predictions both lack."""
    runs = [scores.lengths for scores in results[row].values()]
    return [mean([run[n] for run in runs if n in run] or [float("nan")]) for n in published.LENGTHS]


def _lengths(results: Results) -> Iterator[Cells]:
    for row in ROWS:
        if row in results:
            yield row, ROWS[row].name, "here", *_by_length(results, row)
        if row in published.BY_LENGTH:
            yield row, ROWS[row].name, "published", *published.BY_LENGTH[row]


def tables(results: Results, recipe: str) -> str:
    means = [(n, ROWS[n].name, len(results[n]), _spread(_test_f1(results, n)), _published(n)) for n in results]
    runs = [(n, ROWS[n].name, seed, s.dev, s.test, s.alone) for n in results for seed, s in results[n].items()]
    sections = [
        _table(f"Table 1: test F1 under the {recipe} recipe", ["row", "model", "seeds", "here", "published"], means),
        _table(
            f"The paper's claims, by t-tests at {published.SIGNIFICANCE}",
            ["claim", "rows", "gain here", "published", "p", "verdict"],
            _claims(results),
        ),
        _table(
            "Table 3: maxima, and earlier work (* uses outside knowledge)",
            ["model", "mean here", "maximum here", "published", "its maximum"],
            _maxima(results),
        ),
        _table("Table 4: test F1 by entity length", ["row", "model", "", *published.LENGTHS], _lengths(results)),
        _table("Every run", ["row", "model", "seed", "dev F1", "test F1", "test F1, each sentence alone"], runs),
    ]
    return "\n".join(sections)


def plots(results: Results) -> dict[str, str]:
    """By file name. Table 4's has the rows that the paper's has, or if none of them was run, those that were."""
    means = {
        "here": [(row, mean(_test_f1(results, row))) for row in results],
        "published": [(number, row.mean) for number, row in ROWS.items()],
    }
    shown = [row for row in published.BY_LENGTH if row in results] or list(results)
    ours = {ROWS[row].name: list(enumerate(_by_length(results, row))) for row in shown}
    theirs = {f"{ROWS[n].name}, published": list(enumerate(f1)) for n, f1 in published.BY_LENGTH.items() if n in shown}
    rows = {float(row): str(row) for row in ROWS}
    lengths = {float(place): name for place, name in enumerate(published.LENGTHS)}
    return {
        "table-1.svg": line_chart(means, "row of Table 1", "mean test F1", x_ticks=rows, dashed=["published"]),
        "table-4.svg": line_chart(ours | theirs, "entity length", "mean test F1", x_ticks=lengths, dashed=theirs),
    }
