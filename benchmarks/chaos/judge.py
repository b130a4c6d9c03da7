"""The judgements. Each gives a line for every violation that it finds."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import permutations

from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.ledger import Call, Ended, ToolCall
from benchmarks.chaos.sessions import sessions
from benchmarks.chaos.timeline import Timeline


def results(evidence: Evidence) -> Iterator[str]:
    """Every accepted run ends as the oracle says, by way of the calls, asks and sub-flows that it names."""
    calls = _by_owner((call.step, call.v) for call in evidence.lines(Call))
    asks, trees = _by_owner(_asked(evidence)), Counter(run["trace_id"] for run in evidence.listed_runs)
    for one in evidence.watched:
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
    if not any(one.trouble for one in evidence.watched):
        yield from (f"run {run['id']} has not ended" for run in evidence.listed_runs if not run["ended_at"])
        due_roots = len(evidence.runs) + sum(len(talk.expected.exchanges) for talk in evidence.talks)
        if len(trees) != due_roots:
            yield f"{len(trees)} runs were started, not {due_roots}"


def steps(evidence: Evidence) -> Iterator[str]:
    """A step has one key and one recorded result, and is not called by a handler that could have known of that."""
    timeline, over = Timeline(evidence), {one.name: one.over_at for one in evidence.watched}
    for step, calls in _by_step(evidence).items():
        recorded = [call.nonce for call in calls if call.nonce in timeline.seen]
        if len(recorded) > 1:
            yield f"{step}: its dependants saw the results of {len(recorded)} different calls"
        moments = (min(timeline.seen[nonce], timeline.until[nonce]) for nonce in recorded)
        known = min([over[_owner(step)] or math.inf, *moments])
        for call in calls:
            if timeline.since[call.nonce] > known:
                yield f"{step}: delivery {call.delivery} called it {call.at - known:.3f} s after it was recorded"
    keyed = {(call.step, call.key) for call in evidence.lines(ToolCall)}
    keys, users = Counter(step for step, _ in keyed), Counter(key for _, key in keyed)
    yield from (f"{step}: its calls had {times} idempotency keys" for step, times in keys.items() if times > 1)
    yield from (f"{times} steps share the idempotency key {key}" for key, times in users.items() if times > 1)
    asked = Counter(step for step, _ in _asked(evidence))
    yield from (f"{step}: it was asked {times} times" for step, times in asked.items() if times > 1)


def commits(evidence: Evidence) -> Iterator[str]:
    """A handler that outlives its call does not go on, or give up, and leave that call to be made again."""
    timeline = Timeline(evidence)
    for step, calls in _by_step(evidence).items():
        for first, again in permutations(calls, 2):
            sequel = timeline.sequel.get(first.nonce)
            if not sequel or first.attempt != again.attempt or first.nonce in timeline.crashed:
                continue
            if sequel is again:
                yield f"{step}: delivery {first.delivery} made the same call twice"
            elif timeline.since[again.nonce] >= sequel.at and first.nonce not in timeline.seen:
                how = f"ended with {sequel.outcome}" if isinstance(sequel, Ended) else "went on"
                yield f"{step}: delivery {first.delivery} had its result and {how}, yet {again.delivery} called again"


def updates(evidence: Evidence) -> Iterator[str]:
    """The records hold each update that the oracle names, once, and no other. None has overwritten another."""
    for key, record in evidence.records.items():
        log, totals = record["data"]["log"], (record["data"]["count"], record["data"]["sum"])
        if record["seq"] != len(log):
            yield f"record {key}: {record['seq']} writes left {len(log)} entries"
        if totals != (due := (len(log), sum(entry["v"] for entry in log))):
            yield f"record {key}: its count and sum are {totals}, not {due}, so an update was lost"
    landed = _by_owner((entry["step"], entry["v"]) for entry in evidence.entries)
    for one in evidence.watched:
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
    judgement.__name__: judgement for judgement in (results, steps, commits, updates, order, sessions)
}


def _by_step(evidence: Evidence) -> dict[str, list[Call]]:
    found: dict[str, list[Call]] = defaultdict(list)
    for call in evidence.lines(Call):
        found[call.step].append(call)
    return found


def _asked(evidence: Evidence) -> list[tuple[str, int]]:
    questions = (json.loads(ask["question"]) for ask in evidence.listed_asks if not ask["channel"])
    return [(f"{one['token']['at']}/{one['node']}", one["token"]["v"]) for one in questions]


def _owner(step: str) -> str:
    return step.partition("/")[0].partition(".")[0]


def _by_owner(pairs: Iterable[tuple[str, int]]) -> dict[str, list[tuple[str, int]]]:
    found: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for pair in pairs:
        found[_owner(pair[0])].append(pair)
    return found
