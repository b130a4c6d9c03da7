"""The four judgements. Each gives a line for every violation that it finds."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from benchmarks.chaos.documents import Object
from benchmarks.chaos.evidence import Evidence, Watched
from benchmarks.chaos.ledger import Began, Call, Ended


def results(evidence: Evidence) -> Iterator[str]:
    """Every accepted run ends as the oracle says, by way of the calls, asks and sub-flows that it names."""
    calls = _by_owner((call.step, call.v) for call in _calls(evidence))
    asks, trees = _by_owner(_asked(evidence)), Counter(run["trace_id"] for run in evidence.listed_runs)
    for one in _watched(evidence):
        if one.trouble:
            yield f"{one.name}: {one.trouble}"
            continue
        for what, made, due in (("calls", calls, one.expected.calls), ("asks", asks, one.expected.asks)):
            if odd := set(made[one.name]) ^ set(due.items()):
                yield f"{one.name}: these {what} are missing or wrong: {sorted(odd)[:4]}"
    for run in evidence.runs:
        if run.trouble:
            continue
        got = run.status, run.token.get("v") if isinstance(run.token, dict) else run.token
        if got != (due_end := (run.expected.status, run.expected.v)):
            yield f"{run.name}: run {run.id} {run.status} with {run.token}, and should have {due_end}"
        if trees[run.id] - 1 != run.expected.sub_flows:
            yield f"{run.name}: run {run.id} has {trees[run.id] - 1} sub-flows, not {run.expected.sub_flows}"
    if not any(one.trouble for one in _watched(evidence)):
        yield from (f"run {run['id']} has not ended" for run in evidence.listed_runs if not run["ended_at"])
        due_roots = len(evidence.runs) + sum(len(talk.expected.calls) for talk in evidence.talks)
        if len(trees) != due_roots:
            yield f"{len(trees)} runs were started, not {due_roots}"


def steps(evidence: Evidence) -> Iterator[str]:
    """A step has one key and one recorded result, and is not called by a handler that could have known of that."""
    by_step: dict[str, list[Call]] = defaultdict(list)
    for call in _calls(evidence):
        by_step[call.step].append(call)
    seen, (since, until) = _first_sightings(evidence), _spans(evidence)
    over = {one.name: one.over_at for one in _watched(evidence)}
    for step, calls in by_step.items():
        recorded = [call for call in calls if call.nonce in seen]
        if len(recorded) > 1:
            yield f"{step}: its dependants saw the results of {len(recorded)} different calls"
        if len({call.key for call in calls}) > 1:
            yield f"{step}: its calls had different idempotency keys"
        if len({(call.delivery, call.attempt) for call in calls}) < len(calls):
            yield f"{step}: one delivery made the same call twice"
        known = min([over[_owner(step)] or math.inf, *(min(seen[one.nonce], until[one.nonce]) for one in recorded)])
        for call in calls:
            if since[call.nonce] > known:
                yield f"{step}: delivery {call.delivery} called it {call.at - known:.3f} s after it was recorded"
    keys = Counter(calls[0].key for calls in by_step.values())
    yield from (f"{times} steps share the idempotency key {key}" for key, times in keys.items() if times > 1)
    asked = Counter(step for step, _ in _asked(evidence))
    yield from (f"{step}: it was asked {times} times" for step, times in asked.items() if times > 1)


def updates(evidence: Evidence) -> Iterator[str]:
    """The records hold each update that the oracle names, once, and no other. None has overwritten another."""
    for key, record in evidence.records.items():
        log, totals = record["data"]["log"], (record["data"]["count"], record["data"]["sum"])
        if record["seq"] != len(log):
            yield f"record {key}: {record['seq']} writes left {len(log)} entries"
        if totals != (due := (len(log), sum(entry["v"] for entry in log))):
            yield f"record {key}: its count and sum are {totals}, not {due}, so an update was lost"
    landed = _by_owner((entry["step"], entry["v"]) for entry in _entries(evidence))
    for one in _watched(evidence):
        counts = Counter(step for step, _ in landed[one.name])
        yield from (f"{step}: its update landed {times} times" for step, times in counts.items() if times > 1)
        if not one.trouble and (odd := set(landed[one.name]) ^ set(one.expected.updates.items())):
            yield f"{one.name}: these updates are missing or wrong: {sorted(odd)[:4]}"


def order(evidence: Evidence) -> Iterator[str]:
    """A conversation's messages are stored, handled and answered once each, in the order in which they were sent."""
    for one in evidence.talks:
        record = evidence.records.get(one.group)
        inbound = [message for message in one.transcript if message["direction"] == "in"]
        for what, found, due in (
            ("messages", [message["text"] for message in inbound], one.talk.messages),
            ("replies", [sent["text"] for sent in one.transcript if sent["direction"] == "out"], one.talk.replies),
            ("updates", [entry["step"] for entry in record["data"]["log"]] if record else [], [*one.expected.updates]),
        ):
            found = list(dict.fromkeys(found)) if what == "updates" else found  # `updates` judges their number.
            if found != (due[: len(found)] if one.trouble else due):
                yield f"{one.name}: its {what} are {found}, not {due}"
        if not one.trouble:
            lost = (message for message in inbound if message["status"] != "handled" or message["error"])
            yield from (f"{one.name}: turn {turn['text']!r} is {turn['status']}: {turn['error']}" for turn in lost)


JUDGEMENTS: dict[str, Callable[[Evidence], Iterator[str]]] = {
    judgement.__name__: judgement for judgement in (results, steps, updates, order)
}


def _first_sightings(evidence: Evidence) -> dict[str, float]:
    """When each nonce was first seen downstream of its call. One that only a record shows has no time."""
    sightings = [(call.at, call.saw) for call in _calls(evidence)]
    sightings += [sighting for run in evidence.runs for sighting in run.sightings]
    sightings += [(math.inf, entry["saw"]) for entry in _entries(evidence)]
    return {nonce: at for at, nonces in sorted(sightings, reverse=True) for nonce in nonces}


def _spans(evidence: Evidence) -> tuple[dict[str, float], dict[str, float]]:
    """For each call, by nonce: a moment before its handler last consulted the journal, and one after its commit.

    These are its neighbours in its delivery: the start or the call before, and the next call, the end or the kill.
    """
    moments: dict[str, list[Began | Call | Ended]] = defaultdict(list)
    for line in evidence.ledger:
        moments[line.delivery].append(line)
    since, until = {}, {}
    for delivery, lines in moments.items():
        assert isinstance(lines[0], Began), "The tool was not told which delivery called it."
        for before, after in pairwise([*lines, Ended(delivery, evidence.deaths[lines[0].server])]):
            if isinstance(after, Call):
                since[after.nonce] = before.at
            if isinstance(before, Call):
                until[before.nonce] = after.at
    return since, until


def _watched(evidence: Evidence) -> list[Watched]:
    return [*evidence.runs, *evidence.talks]


def _calls(evidence: Evidence) -> list[Call]:
    return [line for line in evidence.ledger if isinstance(line, Call)]


def _asked(evidence: Evidence) -> list[tuple[str, int]]:
    questions = (json.loads(ask["question"]) for ask in evidence.listed_asks if not ask["channel"])
    return [(f"{one['token']['at']}/{one['node']}", one["token"]["v"]) for one in questions]


def _entries(evidence: Evidence) -> list[Object]:
    return [entry for record in evidence.records.values() for entry in record["data"]["log"]]


def _owner(step: str) -> str:
    return step.partition("/")[0].partition(".")[0]


def _by_owner(pairs: Iterable[tuple[str, int]]) -> dict[str, list[tuple[str, int]]]:
    found: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for pair in pairs:
        found[_owner(pair[0])].append(pair)
    return found
