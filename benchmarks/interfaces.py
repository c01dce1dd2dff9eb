"""Every feature through every interface, beside a peer, ranked by how far it is from twice the peer's speed."""

import json
import logging
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

from common import Command, argument_parser, duration, heading, own_peak, row, seconds
from races import RACES
from workloads import Workload

import semicrf


def name_of(race):
    return f"{race.interface}: {race.job}: {race.input}"


def measure(race, arguments):
    """Our seconds, the peer's, and our peak megabytes. Each is run once to warm up, unless it takes over 5 seconds."""
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    work = Workload(arguments, race.input)
    jobs = race.run(work)
    ours = next(jobs)
    first, peak = seconds(ours)[0], ours.peak() if isinstance(ours, Command) else own_peak()
    theirs = next(jobs)
    (slow,) = seconds(theirs)
    if slow > 5:
        return seconds(ours, repeats=3 if first < 2 else 1)[0], slow, peak
    times = seconds(ours, theirs, repeats=min(max(int(1.5 / slow), 3), 100))
    jobs.close()
    each = len(work.test) if "test" in vars(work) and work.single and race.interface not in ("command", "Ray") else 1
    return times[0] / each, times[1] / each, peak


def kept(work):
    """The models and the compiled kernels that are on disk."""
    return {*work.glob("*/*/model.json"), *Path(semicrf.__file__).parent.rglob("*.nbc")}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--only", default="", help="a regular expression for 'interface: job: input'")
    parser.add_argument("--work", type=Path, help="a folder in which to keep the models between runs")
    parser.add_argument("--row", type=int, help="measure this one, in this process")
    arguments = parser.parse_args()
    if arguments.row is not None:
        print("result", json.dumps(measure(RACES[arguments.row], arguments)))
        return
    results = []
    with tempfile.TemporaryDirectory() as temporary:
        work = arguments.work or Path(temporary)
        for number, race in enumerate(RACES):
            if re.search(arguments.only, name_of(race)):
                line = [sys.executable, *sys.argv, "--work", work, "--row", str(number)]
                before = kept(work)
                output = subprocess.check_output(line, text=True)
                if kept(work) != before:  # training or compiling was in the peak
                    output = subprocess.check_output(line, text=True)
                ours, theirs, peak = json.loads(re.search("^result (.*)", output, re.MULTILINE)[1])
                results.append((theirs / ours, race, ours, theirs, peak))
                print(f"{theirs / ours:6.2f}× {duration(ours):>9} {peak:6,.0f} MB  {name_of(race)}", file=sys.stderr)
    heading("speed-up", "interface", "job", "input", "semicrf", "peak MB", "peer", "its time")
    for ratio, race, ours, theirs, peak in sorted(results, key=lambda result: result[0]):
        speed_up = f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 1 else 2}f}×"
        row(speed_up, *race[:3], duration(ours), f"{peak:,.0f}", race.peer, duration(theirs))


if __name__ == "__main__":
    main()
