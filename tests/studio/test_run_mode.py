"""Starting a run, following it, and finding out what each node did."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from support.flows import ask_node, flow, fresh_name, loop, tool_node, transform
from support.models import Call

REFUND = Path(__file__).parents[2] / "examples/refund.babelfish-flow.json"
BIG = 2**53 + 1


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def card(page, node):
    return page.locator(f"[data-node={node}]")


def status(page):
    return page.get_by_role("status", name="Status of the run")


def value(page, label):
    return page.get_by_role("figure", name=label, exact=True)


def shown_run(page, served):
    return served.call("GET", re.search(r"runs/\w+", page.url)[0])


def test_a_run_is_saved_as_a_test(page, served):
    document = flow([tool_node("sum", "get_order", {"id": "A1"})])
    served.upload(document)
    run = served.run(document["name"], {"ticket": BIG})
    page.goto(f"/studio/runs/{run['id']}")
    with page.expect_download() as saved:
        button(page, "Save as test").click()
    assert saved.value.suggested_filename == f"{document['name']}.test.json"
    assert json.loads(saved.value.path().read_bytes()) == served.call("GET", f"runs/{run['id']}/test")


def test_start_answer_read_and_step(page, served, accessible):
    document = json.loads(REFUND.read_text(encoding="utf-8")) | {"name": fresh_name()}
    document["input_schema"]["properties"] = {
        "order": {"type": "string", "minLength": 2},
        "ticket": {"type": "integer"},
    }
    name = served.upload(document)
    page.goto(f"/studio/flows/{name}/runs")
    expect(page.get_by_role("heading", name="No runs yet")).to_be_visible()
    button(page, "Run").click()
    page.get_by_label("Order").fill("A")
    page.get_by_label("Ticket").fill(str(BIG))
    button(page, "Start run").click()
    expect(page.get_by_role("alert")).to_contain_text("order")

    # What was typed outlives the dialog, and a start whose answer is lost is not made twice.
    button(page, "Cancel").click()
    button(page, "Run").click()
    expect(page.get_by_label("Ticket")).to_have_value(str(BIG))
    page.get_by_label("Order").fill("A1")
    page.route(f"**/api/flows/{name}/runs", lambda route: (route.fetch(), route.abort()), times=1)
    button(page, "Start run").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    button(page, "Start run").click()
    button(page.get_by_role("article", name="Refund 42.5 to Example Ltd for order A1?"), "No").click()
    expect(status(page)).to_have_text("Succeeded")
    expect(value(page, "Result")).to_contain_text("refundedfalse")
    expect(value(page, "Input")).to_contain_text(f"Ticket{BIG}")
    assert shown_run(page, served)["input"] == {"order": "A1", "ticket": BIG}
    assert len(served.call("GET", "runs", flow=name)["items"]) == 1

    card(page, "pay").click()
    why = page.get_by_role("region", name="Why")
    expect(why).to_contain_text("It did not run, because “decide” did not fire the route “yes”.")
    card(page, "order").click()
    expect(value(page, "Input")).to_contain_text("IdA1")
    expect(value(page, "Output")).to_contain_text("CustomerExample Ltd")
    accessible(page)

    button(page, "Run again").click()
    page.get_by_text("More options").click()
    page.get_by_label("Step through the nodes").check()
    button(page, "Start run").click()
    expect(page.get_by_text("“order” waits for a step.")).to_be_visible()
    button(page, "Step").click()
    expect(page.get_by_text("“approve” waits for a step.")).to_be_visible()
    button(page, "Abort").click()
    button(page, "Abort run").click()
    expect(status(page)).to_have_text("Aborted")
    run = shown_run(page, served)
    assert run["input"]["ticket"] == BIG
    assert [run["nodes"][id]["status"] for id in ("order", "approve")] == ["succeeded", "cancelled"]

    page.get_by_role("main").get_by_role("link", name="Runs").click()
    rows = page.get_by_role("table", name="Runs").locator("tbody tr")
    expect(rows).to_contain_text(["Aborted", "Succeeded"])
    page.get_by_label("Status").select_option("failed")
    page.get_by_label("Started").select_option("1h")
    expect(page.get_by_role("heading", name="No run matches these filters")).to_be_visible()
    assert page.url.endswith("/runs?status=failed&range=1h")
    served.run(name, {"order": "Z9"})
    page.reload()
    expect(rows).to_contain_text(["Not found in “order”: There is no order Z9."])


def test_a_failure_leads_to_its_iteration_and_sub_flow(signed_in, served, accessible):
    child = served.upload(flow([tool_node("order", "get_order", expr="{id: .flow_graph_kwargs.id}")]))
    served.call("PATCH", f"tools/{child}", {"display_name": "Look up"})
    nodes = [loop("shops", '[["A1"], ["A2", "Z9"]]'), loop("orders", ".iterate.item")]
    nodes.append(tool_node("look", child, expr="{id: .iterate.item}"))
    name = served.upload(flow(nodes, "shops.body -> orders.body -> look", on_error={"expr": '"told support"'}))
    run = served.run(name)

    page = signed_in(color_scheme="dark")
    page.goto(f"/studio/runs/{run['id']}")
    inspector = page.get_by_role("complementary", name="Inspector")
    expect(page.get_by_role("alert")).to_contain_text("There is no order Z9.")
    expect(value(page, "Result of the flow's handler")).to_contain_text("told support")
    expect(card(page, "look")).to_contain_text("1 failed, 2 succeeded")
    page.get_by_role("link", name="Go to look").click()
    expect(inspector).to_contain_text(f"Look up ({child})")
    expect(inspector).to_contain_text("shops #2 › orders #2")  # noqa: RUF001
    expect(value(page, "Input")).to_contain_text("Z9")
    button(page, "Previous iteration of orders").click()
    expect(value(page, "Output")).to_contain_text("18")
    accessible(page)

    button(page, "Show all iterations").click()
    inspector.get_by_role("button", name="#1").click()
    expect(inspector).to_contain_text("each iteration of “orders”")
    inspector.get_by_role("button", name="#1").click()
    page.get_by_role("region", name="Sub-flow runs").get_by_role("link").click()
    expect(page.get_by_role("link", name="Parent run")).to_have_attribute("href", f"/studio/runs/{run['id']}")
    assert shown_run(page, served)["input"] == {"id": "A1"}


def test_calls_misfits_and_large_values(page, served, _models):
    model = _models.script(Call("get_order", {"id": "B7"}), "It comes to 310.")
    nodes = [
        {"id": "helper", "type": "agent", "tools": ["get_order"], "kwargs": {"model": model, "prompt": "B7?"}},
        tool_node("odd", "get_order", {"id": "Z9"}, on_error={"expr": '{id: 7, total: 1, note: "<b>by hand</b>"}'}),
        transform("large", '"x" * 1100000'),
        tool_node("many", "get_order", type="map", input='[(range(10) | "A1"), "B7"]', expr="{id: .iterate.item}"),
        ask_node("hold"),
    ]
    run = served.run(served.upload(flow(nodes)))
    page.goto(f"/studio/runs/{run['id']}?node=helper")
    calls = page.get_by_role("region", name="Model and tool calls")
    calls.locator("summary", has_text="get_order").click()
    expect(value(page, "Sent back to the model")).to_contain_text("Sample GmbH")
    expect(page.get_by_role("complementary")).to_contain_text("20 in, 6 out")

    card(page, "odd").click()
    expect(page.get_by_role("region", name="Errors")).to_contain_text("Recovered from: not found")
    expect(value(page, "Output").get_by_role("listitem")).to_have_text(
        [
            "Id7Expected text, not a number",
            "CustomerRequired, but missing",
            "Total1",
            "note<b>by hand</b>Not allowed by the schema",
        ]
    )
    button(value(page, "Output"), "Show as JSON").click()
    assert json.loads(value(page, "Output").locator("pre").inner_text()) == run["nodes"]["odd"]["output"]

    card(page, "large").click()
    button(page, "Load it").click()
    expect(value(page, "Output")).to_contain_text("1,099,200 characters left")

    card(page, "many").click()
    iterations = page.get_by_role("region", name="Iterations").get_by_role("listitem")
    expect(iterations).to_have_count(10)
    button(page, "Show more iterations").click()
    iterations.nth(10).click()
    expect(value(page, "Output")).to_contain_text("Sample GmbH")

    # The page follows what happens elsewhere.
    button(page, "Back to the run").click()
    page.get_by_role("tab", name="Timeline").click()
    served.call("POST", f"runs/{run['id']}/abort")
    expect(page.get_by_role("list", name="Events").get_by_role("listitem").last).to_contain_text("The run was aborted")


def test_retry_on_the_mended_version(page, served):
    document = flow([transform("paid", "2"), transform("z", "error")], "paid -> z")
    failed = served.run(served.upload(document))
    served.upload(document | {"nodes": [transform("paid", "2"), transform("z", ".outputs.paid * 21")]})
    page.goto(f"/studio/runs/{failed['id']}")
    expect(page.get_by_text("Version 1 of 2")).to_be_visible()
    button(page, "Retry").click()
    button(page, "Retry run").click()
    expect(value(page, "Result")).to_contain_text("42")
    card(page, "paid").click()
    expect(page.get_by_role("link", name="an earlier run")).to_have_attribute("href", f"/studio/runs/{failed['id']}")


def test_a_recovered_item_is_found_and_retried(page, served):
    def version(expr):
        nodes = [loop("each", "[1, 2]"), transform("half", expr, on_error={"expr": '"lost"'})]
        return flow(nodes, "each.body -> half", name=name)

    name = fresh_name()
    first = served.run(served.upload(version('if .iterate.item == 2 then error else "kept" end')))
    served.upload(version('"mended"'))
    page.goto(f"/studio/runs/{first['id']}")
    card(page, "each").click()
    page.get_by_label("Status of iterations").select_option("recovered")
    expect(page.get_by_role("region", name="Iterations").get_by_role("listitem")).to_have_text([re.compile("^#2")])
    expect(page.get_by_text("Version 1 of 2")).to_be_visible()
    button(page, "Retry failures").click()
    button(page, "Retry run").click()
    expect(value(page, "Result")).to_contain_text(re.compile("kept.*mended"))
