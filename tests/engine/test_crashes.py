"""A tool that ends the process of its own handler, as on Lambda."""

import pytest

from stepweave.nodes import perform
from support.flows import flow


class Died(BaseException):
    """Unwinds a handler, which records nothing."""


@pytest.fixture
def deadly(engine, monkeypatch):
    """A call with the value "boom" loses its invocation. So do the deliveries numbered in `throttled`, unstarted."""
    invoke, throttled = perform.invoke, set()

    def dying(*given):
        if (result := invoke(*given)) == "boom":
            raise Died
        return result

    def tamper(event, deliver):
        if event.get("retries") in throttled:
            raise ConnectionError("Rate exceeded")
        try:
            return deliver()
        except Died:
            raise ConnectionError("Runtime exited") from None

    monkeypatch.setattr(perform, "invoke", dying)
    engine.deliveries.tamper = tamper
    return throttled


def test_a_call_is_tried_three_times_and_throttling_does_not_count(engine, probe, deadly):
    deadly.add(1)
    run = engine.failed(flow([probe.node("a"), probe.node("b", '"boom"', retry={"max_attempts": 5})], "a -> b"))
    assert (run.error.node, run.error.type) == ("b", "Crashed")
    assert probe.counts("a b") == {"a": 1, "b": 3}
    assert len(set(probe.b.calls)) == 1


def test_an_item_of_a_map_is_tried_three_times(engine, probe, deadly):
    assert engine.failed(flow([probe.map("m", '[1, 2, "boom", 4]')])).error.type == "Crashed"
    assert probe.m.values == [1, 2, "boom", "boom", "boom"]


def test_only_the_first_call_of_a_repeated_delivery_costs_a_write(engine, probe, deadly):
    def counted():
        run = engine.succeeded(flow([probe.node("a"), probe.node("b")], "a -> b"))
        return engine.sql("SELECT FROM stepweave.restarts WHERE run = %s", run.id)

    assert len(counted()) == 0
    deadly.add(0)
    assert len(counted()) == 1
