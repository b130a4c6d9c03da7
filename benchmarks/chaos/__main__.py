"""`uv run python -m benchmarks.chaos --runs 2000 --seed 1`"""

import argparse
import signal
import sys
import tempfile
import time
from itertools import zip_longest
from pathlib import Path

from benchmarks.chaos.breaks import BREAKS
from benchmarks.chaos.campaign import Options, Report, run_campaign

_SHOWN = 5


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.chaos", description="Runs random flows while things break.")
    add = parser.add_argument
    add("--runs", type=int, default=2000)
    add("--seed", type=int, default=1)
    add("--break", dest="breaks", action="append", default=[], choices=BREAKS, help="spoil the engine on purpose")
    add("--patience", type=float, default=Options.patience, help="seconds with no outage in which a run must end")
    add(
        "--drops",
        type=float,
        default=Options.drops,
        help="the share of commits whose reply is dropped; half as many fail",
    )
    add("--no-outages", dest="outages", action="store_false", help="kill and restart nothing")
    add("--keep", type=Path, help="a new folder in which to leave the ledger, the server's log and the database")
    given = vars(parser.parse_args())
    keep, options, began = given.pop("keep"), Options(**given), time.monotonic()
    if options.runs < 1 or (keep and keep.exists()):
        parser.error("--runs must be at least 1, and the folder of --keep must not exist yet")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def progress(runs: int) -> None:
        print(f"{runs} runs, {time.monotonic() - began:.0f} s", file=sys.stderr)

    with tempfile.TemporaryDirectory(prefix="chaos-") as temporary:
        (folder := (keep or Path(temporary)).resolve()).mkdir(parents=True, exist_ok=True)
        report = run_campaign(options, folder, progress)
    print(f"Seed {options.seed}, {time.monotonic() - began:.0f} s")
    _show(report)
    return int(any(report.violations.values()))


def _show(report: Report) -> None:
    """Prints the work and the faults as the table of `docs/reliability.md`, and then the violations."""
    work, faults = (
        [f"{name[0].upper()}{name[1:]} | {count:,}" for name, count in counts.items()]
        for counts in (report.work, report.faults)
    )
    print("\n| Work | | Faults | |\n|---|--:|---|--:|")
    print(*(f"| {left} | {right} |" for left, right in zip_longest(work, faults, fillvalue="|")), sep="\n")
    print("\nViolations", *(f"{len(found):>9,}  {name}" for name, found in report.violations.items()), sep="\n")
    for name, found in report.violations.items():
        for line in found[:_SHOWN]:
            print(f"{name}: {line}")


if __name__ == "__main__":
    sys.exit(main())
