"""A file's bindings are all of its flow's bindings, and are saved with it or not at all."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from stepweave import Invalid
from stepweave.cli import publish
from stepweave.cli.local_side import LocalSide
from stepweave.cli.publish import Publication
from stepweave.cli.sources import FlowFile
from stepweave.flow.model import Flow
from stepweave.settings import Settings
from stepweave.store import pushing
from stepweave.store.pushing import FlowText, Push
from support.flows import flow, fresh_name, transform
from support.states import APPEND_OUTPUT, State, declaration


def document(name, **bound):
    sidecar = {"state_bindings": {node: {"states": [one]} for node, one in bound.items()}} if bound else {}
    return flow([transform(id, "1") for id in "abc"], name=name, **sidecar)


def push(api, *documents, code=200, **options):
    files = [{"file": one["name"], "text": json.dumps(one)} for one in documents]
    return api.submit("flows/push", {"flows": files, **options}, code=code)


def changes(report):
    return {one["node"]: one["change"] for one in report["bindings"]}


def nodes_bound(api, name):
    return [one["node"] for one in api.items("babelfish/bindings", flow=name)]


@pytest.fixture
def state(local_engine):
    return State(local_engine)


def test_a_push_adds_changes_and_removes_bindings(api, state):
    name = fresh_name()
    first = document(name, a=state.bound(), b=state.bound())
    assert changes(push(api, first)["files"][0]) == {"a": "added", "b": "added"}
    assert push(api, first)["files"][0]["status"] == "unchanged"

    second = document(name, b=state.bound(APPEND_OUTPUT), c=state.bound())
    for dry_run, status, bound in ((True, "would_save", ["a", "b"]), (False, "saved", ["b", "c"])):
        (file,) = push(api, second, dry_run=dry_run)["files"]
        assert changes(file) == {"a": "removed", "b": "changed", "c": "added"}
        assert (file["status"], file["version"], nodes_bound(api, name)) == (status, 1, bound)

    (file,) = push(api, flow([transform("z", "1")], name=name))["files"]
    assert (file["version"], changes(file), nodes_bound(api, name)) == (2, {"b": "removed", "c": "removed"}, [])


def test_a_binding_that_cannot_be_made_saves_nothing(api, state, stored, local_engine):
    push(api, document(name := fresh_name(), c=state.bound()))
    before, reading = stored(), state.bound({"jq": '[{op: "set", path: ["gone"], value: 1}]'})
    for sidecar, message in [
        ({"a": {"states": [state.bound(state="absent")]}}, 'no state "absent"'),
        ({"a": {"states": [state.bound({"jq": "["})]}}, "not valid jq"),
        ({"a": {"states": [reading], "fingerprints": {state.name: "older"}}}, "no longer has /gone"),
        ({"nobody": {"states": [state.bound()]}}, 'no node "nobody"'),
        ({"a": []}, "is an object"),
    ]:
        good, bad = document(fresh_name()), document(name) | {"description": "new", "state_bindings": sidecar}
        assert message in push(api, good, bad, code=422)["detail"]
        assert [one["status"] for one in push(api, good, bad, dry_run=True)["files"]] == ["would_save", "invalid"]
        with pytest.raises(Invalid, match=message):
            local_engine.upload(bad, attach=True)
    assert (stored(), nodes_bound(api, name)) == (before, ["c"])


def test_an_export_keeps_the_bindings_that_were_made_elsewhere(api, state):
    push(api, document(name := fresh_name()))
    state.bind(name, "a", {"jq": '[{op: "set", path: ["n"], value: 1}]'})
    exported = api.read(f"flows/{name}/export")
    assert push(api, exported)["files"][0]["status"] == "unchanged"
    api.call("PUT", f"states/{state.name}", declaration({"type": "object", "properties": {"m": {}}}))
    assert changes(push(api, exported | {"description": "new"})["files"][0]) == {"a": None}


def test_with_states_off_a_binding_is_neither_made_nor_removed(api, state, local_engine):
    push(api, bound := document(name := fresh_name(), a=state.bound()))
    services = replace(local_engine.services, settings=Settings(states=False))
    with pytest.raises(Invalid, match="switched off"):
        pushing.push(services, Push([FlowText("f", json.dumps(bound))]))
    pushing.push(services, Push([FlowText("f", json.dumps(document(name) | {"description": "new"}))]))
    assert nodes_bound(api, name) == ["a"]


def test_a_single_writer_is_judged_by_all_the_files_of_a_push(api, state, local_engine, stored, monkeypatch):
    monkeypatch.setattr(publish, "_BATCH_FILES", 1)
    state.attach()
    one, other = fresh_name(), fresh_name()
    owning = state.bound({"jq": '[{op: "set", path: ["t", "owner"], value: "me"}]'})

    def published(*documents):
        files = [
            FlowFile(Path(given["name"]), json.dumps(given), given, Flow.model_validate(given)) for given in documents
        ]
        publication = Publication(LocalSide(local_engine, ""), files, [])
        list(publication.save(publication.require()))
        return nodes_bound(api, one), nodes_bound(api, other)

    before = stored()
    with pytest.raises(Invalid, match="second_writer"):
        published(document(one, a=owning), document(other, a=owning))
    assert stored() == before
    assert published(document(one), document(other, a=owning)) == ([], ["a"])
    with pytest.raises(Invalid, match="second_writer"):
        published(document(one, a=owning))
    assert published(document(one, a=owning), document(other)) == (["a"], [])


def test_an_upload_replaces_the_bindings_only_if_it_attaches(api, state, local_engine):
    local_engine.upload(document(name := fresh_name(), a=state.bound()), attach=True)
    api.upload(document(name))
    local_engine.upload(document(name))
    saved = api.submit("babelfish/upload", document(name, b=state.bound()), attach=True)
    assert (changes(saved), nodes_bound(api, name)) == ({"a": "removed", "b": "added"}, ["b"])
    (removed,) = local_engine.upload(document(name), attach=True).bindings
    assert (removed.change, nodes_bound(api, name)) == ("removed", [])
