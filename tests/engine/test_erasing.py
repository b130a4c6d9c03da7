import uuid
from collections import Counter

import pytest

from stepweave.channels.content import Inbound
from stepweave.conversations import channels, intake
from stepweave.erasing import erase
from stepweave.erasing.person import Person
from stepweave.notices import webhooks
from stepweave.runs import retry
from support.agents import agent
from support.channels import asking
from support.driver import eventually
from support.flows import ask_node, flow, tool_node, transform
from support.states import APPEND_OUTPUT, State, subject


def people():
    return [f"{name}{uuid.uuid4().hex[:8]}" for name in ("ada", "bob")]


def holding(engine, text):
    """Every row, of every table, that holds the text."""
    tables = [row.tablename for row in engine.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'stepweave'")]
    rows = (f"SELECT '{name}', t::text FROM stepweave.{name} t WHERE strpos(t::text, '{text}') > 0" for name in tables)
    return sorted(map(tuple, engine.sql(" UNION ALL ".join(rows))))


def erased(engine, dry_run=False, **person):
    """With no time at all, so that each run takes a call of its own."""
    counts, left, cursor = Counter(), set(), None
    while True:
        done = erase.erase(engine.services, Person.read(person, "It"), dry_run=dry_run, cursor=cursor, seconds=0)
        counts.update(vars(done.counts))
        left |= {(one.kind, one.name) for one in done.left}
        if not (cursor := done.next_cursor):
            return +counts, left


def test_a_dump_holds_nothing_of_an_erased_person_and_all_of_another(engine, door):
    (ada, bob), state = people(), State(engine)
    child = engine.upload(flow([tool_node("tell", "send", expr="{message: .flow_graph_kwargs.text}")])).name
    nodes = [tool_node("note", child, expr="{text: .flow_graph_kwargs.message}"), asking("q")]
    path = door.channel(document=(document := flow(nodes, "note -> q")))
    remember = {"jq": '[{op: "set", path: ["said"], value: .input}]', "op_id": ".input.text"}
    state.bind(document["name"], "note", remember, subject_expr=".sender")
    for who in (ada, bob):
        door.say(path, f"I am {who}\0", who)
    door.settle(path)
    state.put({"cart": ada}, f"guest-{ada}")
    own = {"target_kind": "tool", "target_name": document["name"], "kind": "user", "key": ada}
    engine.states.fold(state.name, subject(f"guest-{ada}"), own, mode="merge")
    person = {"conversations": [{"channel": path.split("/")[-1], "address": ada}]}
    assert erased(engine, True, **person)[1] == {("subject", f"{state.name}: {'/'.join(own.values())}")}
    person["subjects"] = [{"kind": "user", "key": ada}]
    before, others = holding(engine, ada), holding(engine, bob)
    assert {"runs", "journal", "asks", "messages", "conversations", "records", "aliases"} <= dict(before).keys()

    expected = {"runs": 2, "aborted": 1, "conversations": 1, "messages": 3, "records": 1, "aliases": 1}
    assert erased(engine, True, **person) == (expected, set())
    assert holding(engine, ada) == before
    assert erased(engine, **person) == (expected, set())

    assert holding(engine, ada) == []
    assert len(engine.sql("SELECT FROM stepweave.op_ids WHERE state = %s", state.name)) == 1
    assert holding(engine, bob) == others
    assert not any(door.ok("POST", "/api/erase", {"person": person})["counts"].values())
    door.say(path, "fine", bob)
    door.settle(path)
    assert [run["status"] for run in door.runs(path) if not run["parent"]] == ["succeeded"]


def test_a_shared_run_goes_on_for_the_others(local_engine):
    engine, (ada, bob), channel = local_engine, people(), uuid.uuid4().hex
    channels.save(engine.services, channel := f"c{channel}", channels.ChannelDocument(provider="api"))
    to = {"channel": channel, "on_unanswered": "continue"}
    nodes = [ask_node(id, to, expr=f"{{recipient: .flow_graph_kwargs.{id}}}") for id in "ab"]
    asked = engine.open_asks(run := engine.launch(flow(nodes, return_expr=".outputs"), {"a": ada, "b": bob}), 2)
    person = {"conversations": [{"channel": channel, "address": ada}]}
    assert erased(engine, True, **person, shared_runs=True)[0]["runs"] == 1

    counts, left = erased(engine, **person)

    assert (counts, left) == ({"shared_runs": 1, "asks": 1, "conversations": 1, "messages": 1}, {("run", run)})
    engine.reply(asked["b"], "yes")
    assert engine.result(run) == {"a": {"outcome": "expired"}, "b": {"outcome": "answered", "answer": "yes"}}
    assert dict(holding(engine, ada)).keys() <= {"runs", "journal"}


def test_in_a_group_only_their_own_turns_go(local_engine):
    engine, (ada, bob), team = local_engine, people(), State(local_engine)
    name = engine.upload(flow([transform("a", '"Hello, " + .flow_graph_kwargs.sender')], return_expr=".outputs.a")).name
    team.bind(name, "a", {"jq": '[{op: "set", path: ["n"], value: (.record.n + 1)}]'})
    channel = channels.save(engine.services, name, channels.ChannelDocument(provider="api", route={"flow": name}))
    for who in (ada, bob):
        intake.receive(engine.services, channel, Inbound(who, "room", who, 'a ,"sender":"x"'))
    eventually(lambda: len([row for row in holding(engine, "Hello, " + bob) if row[0] == "messages"]))
    eventually(lambda: not engine.sql("SELECT FROM stepweave.conversations WHERE channel = %s AND due_at > -1", name))
    others, room = holding(engine, bob), ("conversation", f"{name}/room")

    assert erased(engine, conversations=[{"channel": name, "address": "room"}]) == ({}, {room})
    counts, left = erased(engine, conversations=[{"channel": name, "address": ada}])

    assert (counts, left) == ({"runs": 1, "messages": 2}, {room, ("subject", f"{team.name}: app/shop/user/k")})
    assert (holding(engine, ada), holding(engine, bob), team.data()) == ([], others, {"n": 2})


def test_a_subject_leads_to_its_runs_in_the_given_state_only(local_engine):
    engine, (ada, _), one, other = local_engine, people(), State(local_engine), State(local_engine)
    for state in (one, other):
        state.bind(name := engine.upload(flow([transform("a", "1")])).name, "a", APPEND_OUTPUT, key=ada)
        run = engine.succeeded(name)
    assert erased(engine, subjects=[{"kind": "team", "key": ada}]) == ({}, set())
    assert erased(engine, subjects=[subject(ada) | {"state": one.name}]) == ({"runs": 1, "records": 1}, set())
    assert (one.data(ada), other.data(ada), engine.get(run.id).status) == (None, {"log": [1]}, "succeeded")


def test_a_label_finds_runs_and_what_they_told_others_by_name(local_engine):
    engine, (ada, bob) = local_engine, people()
    channels.save(engine.services, channel := f"c{bob}", channels.ChannelDocument(provider="api"))
    to = {"channel": channel, "recipient": "boss"}
    nodes = [tool_node("a", "send", to, expr=".flow_graph_kwargs"), tool_node("b", "send", to | {"message": "Done"})]
    name = engine.upload(flow(nodes)).name
    for who in (ada, bob):
        engine.run(name, {"message": f"Refund\n{who}?"}, labels={"customer": who})
    others = holding(engine, f"{bob}?")
    assert erased(engine, labels=[f"customer:{ada}"]) == ({"runs": 1, "messages": 1}, {("messages", name)})
    assert (holding(engine, ada), holding(engine, f"{bob}?")) == ([], others)


@pytest.mark.parametrize("engine", ["local"], indirect=True)
def test_retries_sessions_and_deliveries_go_too(engine, models):
    ada, bob = people()
    noted = {who: models.script(f"Noted, {who}") for who in (ada, bob)}
    said = ".flow_graph_kwargs"
    inner = engine.upload(flow([agent("a", noted[ada], expr=said, session_key="{node_id}")])).name
    nodes = [
        tool_node("sub", inner, expr=".flow_graph_kwargs"),
        agent("b", noted[ada], expr=said),
        transform("z", "error"),
    ]
    name = engine.upload(flow(nodes, "sub -> b -> z")).name
    webhooks.save(engine.services, name, {"url": "http://127.0.0.1/", "secret": "absent", "flows": [name]})
    attempts = {}
    for who in (ada, bob):
        attempts[who] = [engine.run(name, {"prompt": who, "model": noted[who]}, labels={"customer": who}).id]
        for _ in range(2):
            attempts[who].append(engine.wait(retry.retry(engine.services, attempts[who][-1])).id)
    assert {"runs", "journal", "agent_steps", "exchanges"} <= dict(holding(engine, ada)).keys()
    engine.services.db.all("retention.delete", run=attempts[ada][0])  # Its retries outlive the first attempt.
    others = holding(engine, bob)

    assert erased(engine, labels=[f"customer:{ada}"])[1] == set()

    assert (holding(engine, ada), holding(engine, bob)) == ([], others)
    assert {one.run for one in webhooks.list_deliveries(engine.services, name).items} == set(attempts[bob])
    webhooks.delete(engine.services, name)


def test_a_run_that_is_aborted_to_be_erased_is_told_to_nobody(local_engine, monkeypatch):
    engine, (ada, _) = local_engine, people()
    name = engine.upload(flow([ask_node("q")])).name
    webhooks.save(engine.services, name, {"url": "http://127.0.0.1/", "secret": "absent", "flows": [name]})
    run = engine.run(name, labels={"customer": ada})
    monkeypatch.setattr(erase, "_delete", lambda *_: None)  # Stops at the moment in which a notice would be sent.
    erased(engine, labels=[f"customer:{ada}"])
    assert (engine.get(run.id).status, webhooks.list_deliveries(engine.services, name).items) == ("aborted", [])
    webhooks.delete(engine.services, name)
