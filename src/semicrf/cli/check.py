"""`semicrf check`."""

import json
from typing import Annotated, Any

from typer import Argument, Option

from semicrf.cli.options import reads
from semicrf.cli.terminal import harmless, print_table
from semicrf.evaluation.checks import counts_of, problems_in
from semicrf.findings import Finding, by_kind
from semicrf.formats import ReadOptions, read_corpus
from semicrf.formats.reading import read_with_findings

_LISTED = 10


def _print(counts: dict[str, Any], kinds: dict[str, list[Finding]], everything: bool) -> None:
    totals = ("documents", "sentences", "tokens", "spans", "unknown_tokens")
    print(
        ", ".join(
            f"{name.replace('_', ' ')}: {counts[name]:,}" for name in totals if counts[name] or name in totals[1:4]
        )
    )
    if counts["labels"]:
        rows = [
            [label, str(e["spans"]), f"{e['median']:g}", str(e["longest"]), e["at"]]
            for label, e in counts["labels"].items()
        ]
        print_table(("label", "spans", "median length", "longest", "which is at"), rows)
        print("Spans of each length:", ", ".join(f"{length}: {count}" for length, count in counts["lengths"].items()))
    lines = [] if kinds else ["", "Found no problems."]
    for kind, findings in kinds.items():
        listed = findings if everything else findings[:_LISTED]
        lines += ["", f"{kind[0].upper()}{kind[1:]}: {len(findings):,}", *(f"{f.source}: {f.detail}" for f in listed)]
        lines += [f"... and {len(findings) - len(listed):,} more, which --all lists."] * (len(listed) < len(findings))
    print(harmless("\n".join(lines)))


@reads
def check(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Labelled files or folders, taken as one corpus.")],
    train: Annotated[
        list[str] | None, Option(metavar="FILE", help="Training data, to find the sentences that are in it too.")
    ] = None,
    everything: Annotated[bool, Option("--all", help=f"List every problem, not {_LISTED} of each kind.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every problem.")] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Count what labelled data holds, and list what looks wrong in it."""
    sentences, findings = read_with_findings(files, reading)
    findings += problems_in(sentences, read_corpus(train, reading) if train else ())
    if as_json:
        problems = [{"kind": kind, "file": at.file, "line": at.line, "detail": detail} for kind, at, detail in findings]
        print(json.dumps({**counts_of(sentences), "problems": problems}, indent=2))
    else:
        _print(counts_of(sentences), by_kind(findings), everything)
