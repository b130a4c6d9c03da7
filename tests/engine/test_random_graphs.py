"""Random graphs, ended in a random order, and compared with the oracle wherever they come to rest."""

import random
import time

import pytest
from statelint.linter import Linter

from stepweave import jsonio
from stepweave.runs import facts, lists
from support.flows import ask_node, conditional, flow, loop, transform
from support.oracle import ENDED, Oracle, random_graph

STATUS = {"released": "running", "calling": "running", "asking": "waiting"}
SEEN = '{lane: (.iterate.iteration // 0), saw: (.upstream_outputs | keys - ["enter"])}'
PATIENCE = 20


def document(graph, probe, *, looped):
    nodes, wiring = [], []
    for id, node in graph.items():
        if node.kind == "conditional":
            rows = {key: None if holds is None else f"0 < {int(holds)}" for key, holds in node.rows.items()}
            nodes.append(conditional(id, rows, match=node.match, wait=node.wait))
        elif node.kind == "ask":
            nodes.append(ask_node(id, expr=f"{{question: ({SEEN} | tojson)}}", wait=node.wait, condition="0 < 1"))
        else:
            probe[id].block()
            nodes.append(probe.node(id, SEEN, wait=node.wait, condition=f"0 < {int(node.kind == 'call')}"))
        for source, keys in node.inputs.items():
            wiring += [f"{source}.{key} -> {id}" for key in keys] or [f"{source} -> {id}"]
    if looped:
        nodes += [loop("each", "[0, 1]", parallel=True), transform("enter", "1")]
        wiring += ["each.body -> enter", *(f"enter -> {id}" for id, node in graph.items() if not node.inputs)]
    return flow(nodes, ",".join(wiring))


class Game:
    """One run of a graph: at the top level, or as the two iterations (lanes) of a parallel loop."""

    def __init__(self, engine, probe, graph, *, looped):
        self.engine, self.probe, self.graph, self.looped = engine, probe, graph, looped
        self.oracle = Oracle(graph)
        self.possible = [self.oracle.start() for _ in range(2 if looped else 1)]
        self.run = engine.launch(document(graph, probe, looped=looped))

    def expected(self, state):
        """Each node's status, and what it saw each time that it was run."""
        shows = {id for id, node in self.graph.items() if node.kind in ("ask", "call")}
        return {
            id: (STATUS.get(one.phase, one.phase), [[*one.saw]] if one.began and id in shows else [])
            for id, one in self.oracle.named(state).items()
        }

    def observed(self):
        services = self.engine.services
        if self.looped:
            lanes = [one.nodes for one in lists.list_iterations(services, self.run, "each").items]
        else:
            lanes = [self.engine.get(self.run).nodes]
        self.asks = services.db.all("asks.list_of_run", run=self.run, after="", status=None, inbox=False, limit=100)
        runs = [(ask.node, jsonio.loads(jsonio.loads(ask.arguments)["question"])) for ask in self.asks]
        runs += [(id, value) for id in self.graph for value in self.probe[id].values]
        return [
            {
                id: (nodes[id].status, [seen["saw"] for node, seen in runs if (node, seen["lane"]) == (id, lane)])
                for id in self.graph
            }
            for lane, nodes in enumerate(lanes)
        ]

    def come_to_rest(self):
        """A node that is held up by anything but its inputs keeps the run from every state that the oracle allows."""
        deadline = time.monotonic() + PATIENCE
        while True:
            lanes = self.observed()
            fitting = [
                {state for state in states if self.expected(state) == lane}
                for states, lane in zip(self.possible, lanes, strict=False)
            ]
            if fitting and all(fitting):
                self.possible = fitting
                return [self.oracle.named(next(iter(states))) for states in fitting]
            if time.monotonic() > deadline:
                assert lanes == [self.expected(next(iter(states))) for states in self.possible], self.graph
            time.sleep(0.005)

    def end(self, lane, id, standing):
        if standing.phase == "calling":
            self.probe[id].release({"lane": lane, "saw": [*standing.saw]})
        else:
            path = f"each:{lane}" if self.looped else ""
            self.engine.reply(next(ask for ask in self.asks if (ask.node, ask.path) == (id, path)), "go")
        self.possible[lane] = self.oracle.end(self.possible[lane], id)


def play(engine, probe, seed):
    rng = random.Random(seed)
    looped = seed % 4 == 3
    game, waits = Game(engine, probe, random_graph(rng, 8 if looped else 12), looped=looped), 0
    while True:
        standings = [(lane, *one) for lane, now in enumerate(game.come_to_rest()) for one in now.items()]
        held = [one for one in standings if one[2].phase in ("asking", "calling")]
        if not held:
            break
        executing = any(standing.phase == "calling" for _, _, standing in held)
        engine.until(game.run, "running" if executing else "waiting")
        waits += not executing
        game.end(*rng.choice(held))

    engine.until(game.run, "succeeded")
    game.come_to_rest()
    assert all(standing.phase in ENDED for _, _, standing in standings)
    events = lists.list_events(engine.services, game.run, limit=1000).items
    assert sum(event.type == "run_waiting" for event in events) == waits, "It read `waiting` while something executed."
    ends = [(event.path, event.node) for event in events if event.type.removeprefix("node_") in ENDED]
    assert len(ends) == len(set(ends))
    machine = facts.run_facts(engine.services, game.run).machine
    definition = engine.services.db.one("flows.definition", machine=machine).definition
    assert Linter.validate(jsonio.loads(definition)) == []


@pytest.mark.parametrize("seed", range(48))
def test_random_graphs_follow_the_barrier_table(local_engine, probe, seed):
    play(local_engine, probe, seed)


@pytest.mark.parametrize("engine", ["moto"], indirect=True)
@pytest.mark.parametrize("seed", range(100, 104))
def test_random_graphs_follow_it_on_step_functions_too(engine, probe, seed):
    play(engine, probe, seed)
