"""The HTTP API, of the released commit or of this one."""

import json

from support.driver import eventually


class Api:
    """Wraps an httpx client that sends the admin key."""

    def __init__(self, client):
        self.client = client

    def request(self, method, path, body=None, key=None):
        """Bodies are written here, since httpx cannot write a lone surrogate."""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        content = None if body is None else json.dumps(body)
        return self.client.request(method, f"/api/{path}", content=content, headers=headers)

    def call(self, method, path, body=None, key=None):
        response = self.request(method, path, body, key)
        assert response.is_success, (method, path, response.text)
        return response.json()

    def get(self, path, key=None):
        return self.call("GET", path, key=key)

    def put(self, path, body):
        return self.call("PUT", path, body)

    def post(self, path, body=None, key=None):
        return self.call("POST", path, body, key)

    def items(self, path):
        page = self.get(path)
        assert page["next_cursor"] is None
        return page["items"]

    def start(self, flow, input=None, key=None, **options):
        return self.post(f"flows/{flow}/runs", {"input": input or {}, **options}, key)["id"]

    def until(self, run, status):
        def reached():
            found = self.get(f"runs/{run}")
            return (found["status"] == status or found["ended_at"]) and found

        found = eventually(reached, f"the run to be {status}")
        assert found["status"] == status, found
        return found

    def result(self, run):
        return self.until(run, "succeeded")["result"]

    def answer(self, run, question, answer):
        """Waits for the run, or one of its sub-flows, to ask the question."""

        def asked():
            return [ask for ask in self.items(f"asks?run={run}&status=open") if ask["question"] == question]

        self.post(f"asks/{eventually(asked, question)[0]['id']}/answer", {"answer": answer})

    def transcript(self, channel, address, length):
        """Gives the conversation's texts, once there are `length` and nothing is under way."""

        def settled():
            messages = self.items(f"channels/{channel}/conversations/{address}")
            busy = any(one["busy"] for one in self.items(f"channels/{channel}/conversations"))
            return len(messages) >= length and not busy and [one["text"] for one in messages]

        return eventually(settled, f"{length} messages")
