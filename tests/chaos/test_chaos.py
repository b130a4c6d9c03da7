"""A short chaos campaign, and proof that its judge notices a broken engine."""

from benchmarks.chaos.breaks import BREAKS
from benchmarks.chaos.campaign import Options, run_campaign


def test_the_promises_hold_under_every_fault(tmp_path):
    report = run_campaign(Options(runs=12, seed=1, drops=0.05), tmp_path)
    assert report.violations == {name: [] for name in ("results", "steps", "commits", "updates", "order", "sessions")}
    assert report.work["runs ended"] == 12
    assert all(count for kind, count in report.work.items() if kind != "model calls made again"), report.work
    assert all(report.faults.values()), report.faults


def test_each_judgement_notices_a_broken_engine(tmp_path):
    breaks = [name for name in BREAKS if name not in ("lose-outbox", "no-relay")]  # Those two leave runs stuck.
    found = run_campaign(Options(runs=12, seed=1, breaks=breaks, drops=0.05, outages=False), tmp_path).violations
    assert any("should have" in line for line in found["results"])
    assert any("after it was recorded" in line for line in found["steps"])
    assert any("landed 2 times" in line for line in found["updates"])
    assert any("an update was lost" in line for line in found["updates"])
    assert any("its replies are" in line for line in found["order"])
    assert any("had its result and ended with Unavailable" in line for line in found["commits"])
    assert any("belong to someone else" in line for line in found["sessions"])
    assert any(line.startswith("r") and "its session lacks" in line for line in found["sessions"])


def test_a_run_that_never_ends_is_noticed(tmp_path):
    options = Options(runs=2, seed=1, breaks=["lose-outbox"], patience=1, drops=0, outages=False)
    assert any("is still running" in line for line in run_campaign(options, tmp_path).violations["results"])
