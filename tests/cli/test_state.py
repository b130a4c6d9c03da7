"""`stepweave state`, with the example that remembers."""

import json


def test_declare_run_read_search_and_erase(connected, pytestconfig):
    examples = pytestconfig.rootpath / "examples"

    def say(*words, **options):
        return json.loads(connected.run(*words, **options).stdout or "null")

    file = connected.write("s.json", b"\xef\xbb\xbf" + (examples / "visits.state.json").read_bytes())
    run = ["run", str(examples / "greet.babelfish-flow.json"), "--input", '{"name": "../Ada"}']
    assert 'no state "visits"' in connected.run(*run, code=2).stderr
    assert say("state", "declare", "visits", file)["name"] == "visits"
    assert [say(*run), say(*run)] == ["Welcome, ../Ada.", "Welcome back, ../Ada. This is visit 2."]
    subject = "tool/greet/user/../Ada"
    assert [one["node"] for one in say("state", "read", "visits", subject, "--writes")] == ["greet"] * 2
    assert [one["seq"] for one in say("state", "search", "visits", "--contains", '{"count": 2}')] == [2]
    assert say("state", "erase", "visits", subject)["records"] == 1
    assert "no record" in connected.run("state", "read", "visits", subject, code=1).stderr
    assert "SUBJECT" in connected.run("state", "read", "visits", "--writes", code=2).stderr
