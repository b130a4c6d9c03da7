"""`stepweave chat`, with the example bot."""

from stepweave.conversations.channels import APOLOGY
from support.flows import flow, transform


def test_a_file_is_saved_and_then_known_by_its_name(connected, pytestconfig):
    examples = pytestconfig.rootpath / "examples"
    said = connected.run("chat", str(examples / "support.babelfish-flow.json"), piped="hi\r\n\n1\n a1\n").stdout
    assert said.splitlines()[:2] == ["Hello! What can I help with?", "  Track an order | Leave feedback"]
    assert "Order A1" in said.splitlines()[-1]

    again = ["chat", "support", "--as", "ada", "--tools", str(examples / "tools.py")]
    connected.run(*again, piped="hi\n")
    done = connected.run(*again, piped="leave feedback\n5\n\n")
    assert "How did we do?" in done.stderr
    assert "Thank" in done.stdout.splitlines()[-1]
    assert "nobody" in connected.run("chat", "nobody", code=1).stderr


def test_a_failed_turn_says_the_failure_message(connected):
    file = str(connected.flow(flow([transform("a", 'error("no")')])))
    assert APOLOGY in connected.run("chat", file, piped="hi\n").stdout
    assert "Oops." in connected.run("chat", file, "--failure-message", "Oops.", piped="hi\n").stdout
