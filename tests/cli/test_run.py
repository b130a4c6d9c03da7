import json
import re

import psycopg
import pytest

from stepweave import local
from stepweave.runs import asks
from support.flows import ask_node, flow, tool_node, transform

TOOLS = """
import subprocess, sys, threading
from stepweave import tool
print("loading")

@tool
def chatty() -> str:
    print("from Python")
    subprocess.run([sys.executable, "-c", "print('from a child')"])
    return "é"

@tool
def hang() -> None:
    threading.Event().wait()
"""
FORM = {
    "$defs": {"Size": {"title": "Size", "enum": ["small", "large"]}},
    "properties": {
        "zip": {"type": "string", "title": "Postcode"},
        "count": {"type": "integer", "minimum": 1},
        "gift": {"type": ["boolean", "null"]},
        "size": {"$ref": "#/$defs/Size"},
        "city": {"type": "string"},
        "note": {"type": "string"},
    },
    "required": ["zip", "count"],
}


def rows(project, table):
    with psycopg.connect(project.env["STEPWEAVE_DATABASE_URL"]) as connection:
        return connection.execute(f"SELECT count(*) FROM stepweave.{table}").fetchone()[0]


def test_the_readme_command(project, pytestconfig):
    words = ["run", "examples/refund.babelfish-flow.json", "--input", '{"order": "A1"}']
    terminal = project.terminal(*words, "--data", str(project.folder / "data"), cwd=pytestconfig.rootpath)
    terminal.expect(r"✓ order +succeeded")
    terminal.answer("Refund 42.5 to Example Ltd for order A1?\n[y/n] > ", "y")
    terminal.expect(r"✓ pay +succeeded")
    code, output = terminal.finish()
    assert (code, json.loads(output)) == (0, {"refunded": True, "amount": 42.5})
    assert not list(project.folder.glob("data/**/postmaster.pid"))


def test_every_format_is_answered_as_people_type(connected):
    nodes = [
        ask_node("name", {"question": "Name?\x1b[2J"}),
        ask_node("sure", {"format": "confirm"}),
        ask_node("colour", {"format": "select", "options": ["Red", "Green"], "max_attempts": 1}),
        ask_node("seats", {"format": "select", "options": ["2", "4"]}),
        ask_node("order", {"format": "form", "schema": FORM, "data": {"values": {"city": "Oslo"}}}),
    ]
    document = flow(nodes, "name -> sure -> colour -> seats -> order", return_expr=".outputs | map_values(.answer)")
    terminal = connected.terminal("run", connected.flow(document))
    for prompt, typed in [
        ("Name?\\x1b[2J\n> ", "Zoë 007"),
        ("[y/n] > ", "maybe"),
        ("Type yes or no.\n[y/n] > ", " No. "),
        ("  1. Red\n  2. Green\n> ", "3"),
        ("Type an option or its number.\n> ", "2"),
        ("  - 2\n  - 4\n> ", "1"),
        ("Type one of the options.\n> ", "2"),
        ("  Postcode (text) > ", ""),
        ("This field is required.\n  Postcode (text) > ", "10115"),
        ("count (integer) > ", "0"),
        ("less than the minimum of 1", "3"),
        ("gift (y/n | null) [optional] > ", "Yes"),
        ("size (small | large) [optional] > ", "LARGE"),
        ('city (text) ["Oslo"] > ', ""),
        ("note (text) [optional] > ", ""),
    ]:
        terminal.answer(prompt, typed)
    code, output = terminal.finish()
    order = {"zip": "10115", "count": 3, "gift": True, "size": "large", "city": "Oslo"}
    assert json.loads(output) == {"name": "Zoë 007", "sure": False, "colour": "Green", "seats": "2", "order": order}
    assert code == 0


def test_answers_can_be_piped_in_and_a_file_is_saved_once(connected):
    nodes = [ask_node("a", {"format": "confirm"}), ask_node("b")]
    file = connected.flow(flow(nodes, "a -> b", return_expr="[.outputs.a.answer, .outputs.b.answer]"))
    assert json.loads(connected.run("run", file, piped="\ufeffyes\r\nno line end").stdout) == [True, "no line end"]

    left = connected.run("run", file, "--json", piped="what?\n" * 20 + "y\nx\n", code=3)
    run = json.loads(left.stdout)
    assert (run["status"], run["version"], [ask["node"] for ask in run["asks"]]) == ("waiting", 1, ["a"])
    assert f"POST /api/asks/{run['asks'][0]['id']}/answer" in left.stderr


def test_a_failed_run_exits_with_1_and_prints_no_result(connected, example):
    done = connected.run("run", str(example), "--input", '{"order": "Z9"}', code=1)
    assert done.stdout == ""
    assert 'The run failed at node "order" (not_found): There is no order Z9.' in done.stderr


def test_sub_flows_tools_and_input_come_from_files_and_stdout_holds_only_the_result(connected):
    connected.write("app/pyproject.toml", '[tool.stepweave]\ntools = "lib/tools.py"\n')
    connected.write("app/lib/tools.py", TOOLS)
    connected.write("input.json", '\ufeff{"n": 123456789012345678901234567890}\r\n')
    connected.flow(flow([tool_node("a", "chatty")], name="leaf"), "app/flows")
    connected.flow(flow([tool_node("a", "leaf")], name="middle"), "app/flows")
    connected.write("app/flows/unrelated.babelfish-flow.json", "{")
    top = flow([tool_node("a", "middle")], return_expr="[.outputs.a, .flow_graph_kwargs.n]")
    done = connected.run("run", connected.flow(top, "app/flows"), "--input", "@input.json")
    assert json.loads(done.stdout) == ["é", 123456789012345678901234567890]
    assert re.search("loading\n.*from Python\n.*from a child\n", done.stderr, re.DOTALL)


def test_ctrl_c_at_an_ask_leaves_the_run_waiting(connected):
    terminal = connected.terminal("run", connected.flow(flow([ask_node("q")])))
    terminal.expect("> ")
    terminal.interrupt()
    assert terminal.finish() == (3, "")
    assert "is left waiting. `stepweave dev` picks it up." in terminal.screen


def test_ctrl_c_during_a_call_leaves_the_run_for_dev(connected):
    tools = connected.write("my tools.py", TOOLS)
    terminal = connected.terminal("run", connected.flow(flow([tool_node("a", "hang")])), "--tools", tools)
    terminal.expect("▸ a +running")
    terminal.interrupt()
    assert terminal.finish() == (130, "")
    assert "is left running. `stepweave dev --tools 'my tools.py'` picks it up." in terminal.screen


def test_an_ask_that_closes_elsewhere_takes_its_prompt_and_typing_away(connected):
    terminal = connected.terminal("run", connected.flow(flow([ask_node("a"), ask_node("b")], "a -> b")))
    terminal.expect("a\n> ")
    terminal.type("half an ans")
    terminal.expect("half an ans")
    with local(connected.env["STEPWEAVE_DATABASE_URL"], [], resume=False) as engine:
        asks.answer(engine.services, asks.list_asks(engine.services).items[0].id, "first")
    terminal.expect("The ask is no longer open.")
    terminal.answer("b\n> ", "second")
    code, output = terminal.finish()
    assert (code, json.loads(output)["answer"]) == (0, "second")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["missing.json"], "missing.json cannot be read: No such file or directory. Check the path."),
        (["f.babelfish-flow.json", "--input", "{'order': 1}"], "`--input` is not JSON: line 1, column 2: strings and"),
        (["f.babelfish-flow.json"], 'does not fit the `input_schema` of "f": "order" is a required property'),
        (["f.babelfish-flow.json", "--tools", "bad.py"], "The tools file bad.py cannot be loaded (line 1): KeyError"),
        (["g.babelfish-flow.json"], 'Did you mean "sleep"?'),
    ],
)
def test_what_is_invalid_is_refused_before_postgres_starts(project, words, said):
    project.flow(flow([transform("a", "1")], name="f", input_schema={"required": ["order"]}))
    project.flow(flow([tool_node("a", "slep")], name="g"))
    project.write("bad.py", "{}['KEY']")
    done = project.run("run", *words, code=2)
    assert said in done.stderr
    assert done.stdout == ""
    assert not (project.folder / ".stepweave").exists()


def test_a_fault_in_one_file_stores_none_of_them(connected):
    connected.flow(flow([tool_node("a", "nowhere")], name="child"))
    done = connected.run("run", connected.flow(flow([tool_node("a", "child")])), code=2)
    assert "child.babelfish-flow.json has 1 error" in done.stderr
    assert (rows(connected, "versions WHERE kind = 'flow'"), rows(connected, "runs")) == (0, 0)
