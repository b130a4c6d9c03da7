"""Sees a run or a conversation through, as a program and a person would."""

import json
import time
from collections.abc import Callable
from itertools import count

from benchmarks.chaos.client import Client, GaveUp
from benchmarks.chaos.documents import Object
from benchmarks.chaos.evidence import WatchedRun, WatchedTalk
from benchmarks.chaos.oracle import mixed
from benchmarks.chaos.talks import CHANNEL


def follow_run(client: Client, run: WatchedRun, flow: str, v: int, accepted: Callable[[], None]) -> None:
    input = {"at": run.name, "v": v, "saw": [], "group": run.group, "sender": run.sender}
    run.id = client.send("POST", f"/flows/{flow}/runs", {"input": input, "idempotency_key": run.name})["id"]
    accepted()
    patience, answered = client.patience(), set()
    while not (view := client.send("GET", f"/runs/{run.id}", wait_seconds=1))["ended_at"]:
        asks = list(client.every("/asks", run=run.id, status="open"))
        for ask in asks:
            if ask["id"] in answered:
                raise GaveUp(f"ask {ask['id']} is open again after its answer was accepted")
            _answer(client, run, ask)
            answered.add(ask["id"])
        if not asks:
            open_nodes = [id for id, node in view["nodes"].items() if node["status"] in ("running", "waiting")]
            patience.pause(f"run {run.id} of {flow} is still {view['status']} at {open_nodes}")
    run.over_at, run.status = time.monotonic(), view["status"]
    run.token = view["error"]["handled"] or view["error"] if view["error"] else view["result"]
    if isinstance(run.token, dict):
        run.sightings.append((run.over_at, run.token.get("saw", [])))


def _answer(client: Client, run: WatchedRun, ask: Object) -> None:
    """The ask's id is its nonce. A 409 means that an earlier try got through."""
    question = json.loads(ask["question"])
    token = question["token"]
    run.sightings.append((time.monotonic(), token["saw"]))
    answer = {"at": token["at"], "v": mixed(f"{token['at']}/{question['node']}", token["v"]), "saw": [ask["id"]]}
    client.send("POST", f"/asks/{ask['id']}/answer", {"answer": json.dumps(answer)}, tolerate=409)


def hold_talk(client: Client, watched: WatchedTalk) -> None:
    """Sends each message as soon as the last is acknowledged, so that they queue. Only an answer waits."""
    talk, channel = watched.talk, f"/channels/{CHANNEL}"

    def until(awaited: str, done: Callable[[], bool]) -> None:
        patience = client.patience()
        while True:
            watched.transcript = list(client.every(f"{channel}/conversations/{talk.address}"))
            if done():
                return
            patience.pause(awaited)

    def asked() -> bool:
        return any(message["text"] == talk.replies[number - 1] for message in watched.transcript)

    def quiet() -> bool:
        return all(message["status"] not in ("queued", "started", "pending") for message in watched.transcript)

    for number, role, text in zip(count(), talk.roles, talk.messages):
        if role == "answers":
            until(f"message {number - 1} has brought no question", asked)
        client.send("POST", f"{channel}/messages", {"sender": talk.address, "text": text, "id": str(number)})
    until("some turns are still not handled", quiet)
    watched.over_at = time.monotonic()
