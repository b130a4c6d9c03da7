"""Starts runs and conversations in rounds, with outages among them, and gathers the evidence.

A restart replays every unfinished run, which would rescue one that had stuck. So each round must come to its end before
the next brings further outages, and some rounds have none.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.chaos import callers, documents, ledger, oracle, talks
from benchmarks.chaos.client import Client, GaveUp, Patience
from benchmarks.chaos.deliveries import MISHAPS
from benchmarks.chaos.evidence import Evidence, Watched, WatchedRun, WatchedTalk
from benchmarks.chaos.judge import JUDGEMENTS
from benchmarks.chaos.killer import KILLS, Killer
from benchmarks.chaos.proxy import DROPS
from benchmarks.chaos.shapes import Flow, draw_flows
from benchmarks.chaos.stack import OUTAGES, Outage, Stack
from benchmarks.chaos.timeline import Timeline

_ROUND = 40
_CALLERS = 12
_RUNS_PER_FLOW = 4
_RUNS_PER_TALK = 8


@dataclass(frozen=True)
class Options:
    runs: int
    seed: int
    breaks: Sequence[str] = ()
    patience: float = 120
    drops: float = 0.01
    outages: bool = True


@dataclass(frozen=True)
class Report:
    work: dict[str, int]
    faults: dict[str, int]
    violations: dict[str, list[str]]


def run_campaign(options: Options, folder: Path, progress: Callable[[int], None] = lambda _: None) -> Report:
    """It stops after a round in which a caller gave up. `progress` hears how many runs are over."""
    with closing(Stack(folder, options.seed, options.breaks)) as stack:
        patience = partial(Patience, options.patience, stack.calm_since)
        with closing(client := Client(stack.url, stack.key, patience)):
            campaign = _Campaign(options, stack, client)
            killer = Killer(stack.ledger, Random(f"{options.seed} workers"))
            with killer.killing() if options.outages else nullcontext():
                while len(campaign.runs) < options.runs and campaign.play_round():
                    progress(len(campaign.runs))
            stack.proxy.share = 0
            runs, asks = list(client.every("/runs")), list(client.every("/asks"))
            keys = {one.group for one in (*campaign.runs, *campaign.talks)}
            path = f"/states/{documents.STATE}/records/app/chaos/group"
            records = {key: found for key in keys if (found := client.send("GET", f"{path}/{key}", tolerate=404))}
    lines = ledger.Reader(stack.ledger).new_lines()
    evidence = Evidence(campaign.runs, campaign.talks, lines, stack.deaths, killer.kills, runs, asks, records)
    faults = stack.outages + stack.proxy.dropped
    faults[KILLS] = len(killer.kills)
    faults.update(line.mishap for line in evidence.lines(ledger.Began) if line.mishap)
    return Report(
        _work(evidence),
        {kind: faults[kind] for kind in (*OUTAGES, KILLS, *DROPS, *MISHAPS)},
        {name: list(judgement(evidence)) for name, judgement in JUDGEMENTS.items()},
    )


class _Campaign:
    def __init__(self, options: Options, stack: Stack, client: Client) -> None:
        self.runs: list[WatchedRun] = []
        self.talks: list[WatchedTalk] = []
        self._options, self._stack, self._client = options, stack, client
        self._random = Random(options.seed)
        sub_flows, self._flows = draw_flows(self._random, max(options.runs // _RUNS_PER_FLOW, min(options.runs, 12)))
        client.send("PUT", f"/states/{documents.STATE}", documents.DECLARATION)
        for document in (*map(documents.document, (talks.ERRAND, *sub_flows, *self._flows)), talks.FLOW):
            saved = client.send("POST", "/babelfish/upload", document, attach=True)
            assert all(binding["attached"] for binding in saved["bindings"]), saved
        client.send("PUT", f"/channels/{talks.CHANNEL}", {"provider": "api", "route": {"flow": talks.FLOW["name"]}})
        stack.proxy.share = options.drops

    def play_round(self) -> bool:
        """Whether every caller saw the end."""
        first = len(self.runs)
        numbers = range(first, min(first + _ROUND, self._options.runs))
        outages = self._draw_outages(numbers)
        jobs: list[tuple[Watched, Callable[[], None]]] = []
        for number in numbers:
            if number % _RUNS_PER_TALK == 0:
                jobs.append(self._talk())
            jobs.append(self._run(self._flows[number % len(self._flows)], f"g{first}", outages.get(number)))
        with ThreadPoolExecutor(_CALLERS) as pool:
            return all(list(pool.map(lambda job: _see_through(*job), jobs)))

    def _draw_outages(self, numbers: range) -> dict[int, Outage]:
        """By the run whose start sets each off. The first round has one of each kind."""
        if not self._options.outages:
            return {}
        random = self._random
        kinds = random.choices(OUTAGES, (3, 2, 2, 1), k=random.randint(0, 4)) if numbers.start else OUTAGES
        return dict(zip(random.sample(numbers, min(len(kinds), len(numbers))), kinds, strict=False))

    def _run(self, flow: Flow, group: str, outage: Outage | None) -> tuple[Watched, Callable[[], None]]:
        name, v, delay = f"r{len(self.runs)}", self._random.randrange(10007), self._random.uniform(0, 0.2)
        sender = f"{flow.name} {self._random.choice('ab')}"
        self.runs.append(run := WatchedRun(name, oracle.expect(flow, name, v, sender), group, sender=sender))

        def accepted() -> None:
            if outage:
                time.sleep(delay)
                self._stack.inflict(outage)

        return run, partial(callers.follow_run, self._client, run, flow.name, v, accepted)

    def _talk(self) -> tuple[Watched, Callable[[], None]]:
        talk = talks.draw_talk(self._random, f"c{len(self.talks)}")
        self.talks.append(watched := WatchedTalk(talk.address, talk.expected, talk.address, talk=talk))
        return watched, partial(callers.hold_talk, self._client, watched)


def _see_through(watched: Watched, job: Callable[[], None]) -> bool:
    try:
        job()
    except GaveUp as why:
        watched.trouble = str(why)
    return not watched.trouble


def _work(evidence: Evidence) -> dict[str, int]:
    tool_calls, model_calls = evidence.lines(ledger.ToolCall), evidence.lines(ledger.ModelCall)
    pauses = evidence.lines(ledger.Paused)
    return {
        "runs accepted": sum(run.id is not None for run in evidence.runs),
        "runs ended": sum(run.over_at is not None for run in evidence.runs),
        "sub-flows": sum(run["parent"] is not None for run in evidence.listed_runs),
        "asks": len(evidence.listed_asks),
        "state updates": sum(record["seq"] for record in evidence.records.values()),
        "conversations": len(evidence.talks),
        "messages": sum(message["direction"] == "in" for talk in evidence.talks for message in talk.transcript),
        "agents' exchanges": len({call.exchange for call in model_calls}),
        "exchanges with a history": len({call.exchange for call in model_calls if call.history}),
        "deliveries": len(evidence.lines(ledger.Began)),
        "deliveries that waited for a call": len({line.delivery for line in pauses if line.awaits == "call"}),
        "deliveries that kept a result": len({line.delivery for line in pauses if line.awaits == "commit"}),
        "tool calls": len(tool_calls),
        "tool calls made again": _repeats(tool_calls),
        "tool calls made again after a crash": len(Timeline(evidence).crashed),
        "model calls": len(model_calls),
        "model calls made again": _repeats(model_calls),
    }


def _repeats(calls: Sequence[ledger.Call]) -> int:
    return len(calls) - len({(call.step, call.attempt) for call in calls})
