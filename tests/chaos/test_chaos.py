"""A short chaos campaign, and proof that its judge notices a broken engine."""

from benchmarks.chaos.campaign import Options, run_campaign


def test_the_promises_hold_under_every_fault(tmp_path):
    report = run_campaign(Options(runs=16, seed=1, drops=0.05), tmp_path)
    assert report.violations == {"results": [], "steps": [], "updates": [], "order": []}
    assert report.work["runs ended"] == 16
    assert all(report.work[kind] for kind in ("sub-flows", "asks", "state updates", "messages")), report.work
    assert all(report.faults.values()), report.faults


def test_each_judgement_notices_a_broken_engine(tmp_path):
    breaks = ["reverse-results", "ignore-journal", "update-apart", "stale-record", "swap-turns"]
    found = run_campaign(Options(runs=16, seed=1, breaks=breaks, drops=0, outages=False), tmp_path).violations
    assert any("should have" in line for line in found["results"])
    assert any("after it was recorded" in line for line in found["steps"])
    assert any("landed 2 times" in line for line in found["updates"])
    assert any("an update was lost" in line for line in found["updates"])
    assert any("its replies are" in line for line in found["order"])


def test_a_run_that_never_ends_is_noticed(tmp_path):
    options = Options(runs=2, seed=1, breaks=["lose-outbox"], patience=1, drops=0, outages=False)
    assert any("is still running" in line for line in run_campaign(options, tmp_path).violations["results"])
