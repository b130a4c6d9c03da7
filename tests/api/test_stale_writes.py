"""`If-Match` and `ETag` on records, declarations, channels and schedules."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pytest

from stepweave import Stale
from stepweave.schedules import ticks
from support.flows import flow, fresh_name, transform
from support.states import State, declaration, subject


@dataclass
class Thing:
    api: Any
    path: str
    document: Any
    """Gives another document for each number."""

    def put(self, number, *if_match):
        return self.api.put(self.path, json=self.document(number), headers=[("If-Match", one) for one in if_match])

    def delete(self, if_match):
        return self.api.delete(self.path, headers={"If-Match": if_match})

    def tag(self):
        return self.api.get(self.path).headers.get("ETag")


@pytest.fixture(params=["record", "states", "channels", "schedules"])
def thing(request, api, local_engine):
    name = api.upload(flow([transform("a", "1")]))
    documents = {
        "record": lambda n: {"n": n},
        "states": lambda n: declaration(description=str(n)),
        "channels": lambda n: {"provider": "api", "route": {"flow": name, "settle_seconds": n}},
        "schedules": lambda n: {"flow": name, "cron": f"{n} 0 1 1 *"},
    }
    path = f"/api/{request.param}/{fresh_name()}"
    if request.param == "record":
        path = f"/api/states/{State(local_engine).name}/records/app/shop/user/k"
    yield Thing(api, path, documents[request.param])
    api.delete(path)


def test_a_stale_write_changes_nothing(thing):
    assert [thing.put(1, tag).status_code for tag in ("*", '"1"')] == [412, 412]
    first = thing.put(1, '"0"').headers["ETag"]
    assert (thing.tag(), thing.put(2, '"0"').status_code) == (first, 412)
    second = thing.put(2, first).headers["ETag"]
    refused = thing.put(3, first)
    assert (refused.status_code, refused.json()["reason"], thing.tag()) == (412, "stale", second)
    assert second != first


def test_the_header_takes_a_star_lists_and_weak_tags_and_nothing_else(thing):
    thing.put(0)
    for number, lines in enumerate([["*"], ['"a,b" , {}'], ["W/{}"], ['"other"', "{}"]], 1):
        assert thing.put(number, *(line.format(thing.tag()) for line in lines)).status_code == 200
    tag = thing.tag()
    for malformed in ("", ",", tag.strip('"'), tag[:-1], f"{tag} and more", f"*, {tag}"):
        assert thing.put(9, malformed).status_code == 422
    assert (thing.put(9, '"*"').status_code, thing.tag()) == (412, tag)


def test_of_writers_that_read_the_same_one_wins(thing):
    with ThreadPoolExecutor(6) as pool:
        for numbers in (range(6), range(6, 12)):
            tag = thing.tag() or '"0"'
            answers = list(pool.map(thing.put, numbers, [tag] * 6))
            assert sorted(one.status_code for one in answers) == [200] + [412] * 5
            assert [one.headers["ETag"] for one in answers if one.is_success] == [thing.tag()]


def test_a_list_has_the_tag(thing):
    written = thing.put(1)
    folder, _, name = thing.path.rpartition("/")
    if "/records/" in folder:
        assert [f'"{one["seq"]}"' for one in thing.api.items(folder.removesuffix("/app/shop/user"))] == [thing.tag()]
    else:
        listed = next(one for one in thing.api.items(folder) if one["name"] == name)
        assert listed["etag"] == written.json()["etag"] == thing.tag()


@pytest.mark.parametrize("thing", ["record"], indirect=True)
def test_stale_deltas_change_nothing(thing):
    first, body = thing.put(1).headers["ETag"], {"ops": [{"op": "set", "path": ["n"], "value": 2}]}
    done, refused = (thing.api.post(f"{thing.path}/deltas", json=body, headers={"If-Match": first}) for _ in range(2))
    assert (done.headers["ETag"], refused.status_code, thing.tag()) == ('"2"', 412, '"2"')


def test_a_stale_delete_changes_nothing(thing):
    first, second = (thing.put(number).headers["ETag"] for number in (1, 2))
    assert (thing.delete(first).status_code, thing.tag()) == (412, second)
    assert (thing.delete(second).status_code, thing.put(3, second).status_code, thing.tag()) == (200, 412, None)


@pytest.mark.parametrize("thing", ["schedules"], indirect=True)
def test_a_tick_leaves_a_schedules_tag(thing, local_engine):
    saved = thing.put(1).json()
    tick = datetime.fromisoformat(saved["next_ticks"][0]).timestamp()
    local_engine.sql("DELETE FROM stepweave.schedules WHERE name <> %s", saved["name"])
    ticks.fire_due(replace(local_engine.services, clock=lambda: tick + 1))
    ticked = thing.api.read(thing.path)
    assert (bool(ticked["last_tick"]["run"]), ticked["etag"]) == (True, saved["etag"])


def test_a_states_tag_covers_its_attachments_and_not_its_records(api, local_engine):
    state = State(local_engine)
    before = api.read(f"states/{state.name}")["etag"]
    state.put({"n": 1})
    assert api.read(f"states/{state.name}")["etag"] == before
    path = f"/api/states/{state.name}/attachments/{state.attach()}"
    assert api.put(path, json={"path": ["u"]}, headers={"If-Match": before}).status_code == 412
    assert api.delete(path, headers={"If-Match": before}).status_code == 412
    assert api.delete(path, headers={"If-Match": api.read(f"states/{state.name}")["etag"]}).status_code == 200


def test_python_has_the_same_condition(local_engine):
    states, name = local_engine.states, fresh_name()
    first = states.declare(name, declaration(), if_match=0)
    second = states.declare(name, declaration(description="new"), if_match=first.etag)
    with pytest.raises(Stale, match="has changed"):
        states.declare(name, declaration(), if_match=first.etag)
    assert states.describe(name) == second

    seq = states.put(name, subject(), {"n": 1}, if_match=0).seq
    states.put(name, subject(), {"n": 2}, if_match=seq)
    for stale in (0, seq):
        with pytest.raises(Stale):
            states.put(name, subject(), {"n": 3}, if_match=stale)
    assert states.get(name, subject()).data == {"n": 2}
