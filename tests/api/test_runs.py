from datetime import UTC, datetime, timedelta, timezone

import pytest

from support.flows import ask_node, flow, loop, tool_node, transform

ECHO = transform("echo", ".flow_graph_kwargs")


def test_a_run_reads_as_specified(api):
    document = flow([tool_node("sum", "add", expr="{a: .flow_graph_kwargs.n}")])
    run = api.run(document, {"n": 1})
    assert run == api.read(f"runs/{run['id']}")
    node = run["nodes"].pop("sum")
    assert (node["status"], node["output"], "output_url" in node) == ("succeeded", 2, False)
    assert datetime.fromisoformat(run.pop("created_at")) <= datetime.fromisoformat(run.pop("ended_at"))
    assert run == {
        "labels": {},
        "retry_of": None,
        "started_by": "admin",
        "id": run["id"],
        "flow": document["name"],
        "version": 1,
        "status": "succeeded",
        "parent": None,
        "children": [],
        "trace_id": run["id"],
        "input": {"n": 1},
        "result": 2,
        "error": None,
        "nodes": {},
        "usage": {"input_tokens": 0, "output_tokens": 0, "cost_usd": 0},
    }
    assert api.read(f"runs/{run['id']}/nodes/sum/input") == {"a": 1}


def test_a_failed_run_names_its_node_and_has_no_result(api):
    run = api.run(flow([transform("a", 'error("no")')], on_error={"expr": '"noted"'}))
    assert run["status"] == "failed"
    assert [run["error"][key] for key in ("node", "kind", "handled")] == ["a", "bad_input", "noted"]
    api.read(f"runs/{run['id']}/result", code=404)
    api.read(f"runs/{run['id']}/nodes/a/output", code=404)


def test_an_error_has_its_item_and_type_and_for_operators_its_traceback(api, probe, holder):
    probe.m.raises(None, KeyError("customer"))
    caller, name = (
        holder("caller"),
        api.upload(flow([loop("each", "[1]"), probe.map("m", "[1, 2, 3]")], "each.body -> m")),
    )
    run = caller.run(name)
    error = api.read(f"runs/{run['id']}")["error"]
    assert (error["message"], error["type"], error["path"]) == ("KeyError: 'customer'", "KeyError", "each:0/m:1")
    assert "in called" in error["traceback"]
    assert run["error"] == error | {"traceback": None}
    route = f"runs/{run['id']}/nodes/m/iterations"
    by_status = {
        status: [one["index"] for one in api.items(route, path="each:0", status=status, limit=1)]
        for status in ("succeeded", "failed", "cancelled", "waiting")
    }
    assert by_status == {"succeeded": [0], "failed": [1], "cancelled": [2], "waiting": []}
    told = [[run, client.items(route, path="each:0"), client.items("runs", flow=name)] for client in (api, caller)]
    assert ["Traceback" in str(one) for one in told] == [True, False]


def test_wait_seconds_gives_the_run_as_it_stands_when_they_are_up(api, probe):
    probe.slow.block()
    name = api.upload(flow([probe.node("slow", "7")]))
    unwaited, waited = api.submit(f"flows/{name}/runs"), api.run(name, wait_seconds=0.05)
    assert (unwaited["status"], unwaited["input"], waited["status"]) == ("running", {}, "running")
    probe.slow.release()
    assert [api.settled(run)["result"] for run in (unwaited, waited)] == [7, 7]


def test_an_idempotency_key_gives_its_run_or_a_conflict(api):
    name = api.upload(flow([ECHO]))
    first = api.run(name, {"a": 1, "b": 2}, idempotency_key="k")
    assert api.run(name, {"b": 2, "a": 1}, idempotency_key="k")["id"] == first["id"]
    assert api.submit(f"flows/{name}/runs", {"input": {}, "idempotency_key": "k"}, code=409)["reason"] == "conflict"
    assert [run["id"] for run in api.items("runs", flow=name)] == [first["id"]]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({"input": {}}, '"order" is a required property'),
        ({"input": [1]}, "`input`"),
        ({"order": "A1"}, '"wait_seconds", and no "order"'),
        ({"inputs": {}}, 'Did you mean "input"?'),
        ({"input": {"order": 1}, "wait_seconds": -1}, "`wait_seconds`"),
        ({"input": {"order": 1}, "step": "yes"}, "`step`"),
        ([], "not a list"),
    ],
)
def test_a_refused_start_says_why_and_leaves_no_run(api, stored, body, said):
    name = api.upload(flow([ECHO], input_schema={"required": ["order"]}))
    before = stored()
    assert said in api.submit(f"flows/{name}/runs", body, code=422)["detail"]
    assert stored() == before


def test_an_ask_takes_the_first_valid_answer(api):
    child = api.upload(flow([ask_node("size", {"format": "select", "options": ["S", "M"]})]))
    run = api.run(flow([tool_node("call", child)]))
    (ask,) = api.items("asks", run=run["id"])
    assert run["status"] == "waiting"
    assert [ask[key] for key in ("run", "node", "status", "options")] == [
        run["children"][0],
        "size",
        "open",
        ["S", "M"],
    ]

    answer = f"asks/{ask['id']}/answer"
    api.submit(answer, {"anser": "S"}, code=422)
    assert "Attempts left: 2" in api.submit(answer, {"answer": "XL"}, code=422)["detail"]
    assert api.submit(answer, {"answer": "M"})["status"] == "answered"
    api.submit(answer, {"answer": "S"}, code=409)

    assert api.read(f"asks/{ask['id']}")["answer"] == api.settled(run)["result"]["answer"] == "M"
    assert api.items("asks", run=run["id"], status="open") == []


def test_abort_withdraws_asks_and_can_be_repeated(api):
    run = api.run(flow([ask_node("q")]))
    assert [api.submit(f"runs/{run['id']}/abort")["status"] for _ in range(2)] == ["aborted", "aborted"]
    assert [ask["status"] for ask in api.items("asks", run=run["id"])] == ["withdrawn"]


def test_a_stepped_run_goes_one_node_at_a_time(api):
    run = api.run(flow([transform("a", "1"), transform("b", "2")], "a -> b"), step=True)
    step = f"runs/{run['id']}/step"
    assert run["status"] == "waiting"
    api.submit(step, {"node": "b"}, code=409)
    api.submit(step)
    assert [node["status"] for node in api.settled(run)["nodes"].values()] == ["succeeded", "waiting"]
    api.submit(step, {"node": "b"})
    assert api.settled(run)["result"] == 2
    api.submit(step, code=409)


def test_the_run_list_is_filtered_and_newest_first(api):
    child = api.upload(flow([transform("a", "10 / .flow_graph_kwargs.n")]))
    good, bad = api.run(child, {"n": 1}), api.run(child, {"n": 0})
    parent = api.run(flow([tool_node("call", child, {"n": 2})]))
    (called,) = parent["children"]

    def ids(**filters):
        return [run["id"] for run in api.items("runs", flow=child, **filters)]

    assert ids() == [called, bad["id"], good["id"]]
    assert ids(status="failed") == [bad["id"]]
    assert ids(roots=True) == [bad["id"], good["id"]]
    assert ids(parent=parent["id"]) == [called]
    moment = datetime.fromisoformat(bad["created_at"])
    for spelling in (moment.astimezone(timezone(timedelta(hours=9))), moment.astimezone(UTC).replace(tzinfo=None)):
        assert ids(since=spelling.isoformat()) == [called, bad["id"]]
        assert ids(until=spelling.isoformat()) == [good["id"]]


def test_events_go_on_from_the_last_one_seen(api):
    run = api.run(flow([ask_node("q")]))
    path = f"runs/{run['id']}/events"
    early = api.items(path)
    (opened,) = [event for event in early if event["type"] == "ask_opened"]
    api.submit(f"asks/{opened['data']['ask']}/answer", {"answer": "x"})
    api.settled(run)
    late = api.read(path, cursor=early[-1]["id"])["items"]
    assert ("ask_answered", "q") in [(event["type"], event["node"]) for event in late]
    assert early + late == api.items(path)


def test_iterations_of_nested_loops_are_reached_by_path(api):
    nodes = [
        loop("rows", "[[1, 2], [3]]"),
        loop("cells", ".iterate.item", item_id='"c\\(.iterate.item)"'),
        transform("twice", ".iterate.item * 2"),
    ]
    run = api.run(flow(nodes, "rows.body -> cells, cells.body -> twice"))
    base = f"runs/{run['id']}/nodes"
    rows = api.items(f"{base}/rows/iterations")
    assert [(row["item"], row["nodes"]["cells"]["output"]) for row in rows] == [([1, 2], [2, 4]), ([3], [6])]
    cells = api.items(f"{base}/cells/iterations", path=rows[0]["path"])
    assert [(cell["item_id"], cell["status"]) for cell in cells] == [("c1", "succeeded"), ("c2", "succeeded")]
    assert api.read(f"{base}/twice/output", path=cells[1]["path"]) == 4
    assert 'the `path` of an iteration of "rows"' in api.read(f"{base}/cells/iterations", code=404)["detail"]
    api.read(f"{base}/twice/iterations", code=404)
    api.read(f"{base}/rows/iterations/2/item", code=404)


def test_a_value_over_a_megabyte_is_served_from_a_url(api, conforms):
    large = {"text": "x" * 1_000_000}
    nodes = [loop("each", "[.flow_graph_kwargs]", collect=".[0]"), transform("item", ".iterate.item")]
    run = api.run(flow(nodes, "each.body -> item"), large)
    (iteration,) = api.items(f"runs/{run['id']}/nodes/each/iterations")
    for holder, name in [
        (run, "input"),
        (run, "result"),
        (run["nodes"]["each"], "output"),
        (iteration, "item"),
        (iteration["nodes"]["item"], "output"),
    ]:
        assert name not in holder
        assert api.read(holder[f"{name}_url"]) == large
    conforms(run, "RunView")
    conforms(iteration, "Iteration")
