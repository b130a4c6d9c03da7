import os
import sys
from pathlib import Path

import pytest

from stepweave import Invalid
from support.driver import eventually
from support.probes import PATIENCE

TOOLS = """
import os, pathlib, time, beside, stepweave
with open("imports", "a") as file:
    print(os.getpid(), file=file)

@stepweave.tool
def version(wait: bool = False):
    with open("calls", "a") as file:
        print(os.getpid(), file=file)
    while wait and not pathlib.Path("go").exists():
        time.sleep(0.01)
    return beside.VERSION
"""


def write(beside):
    Path("tools.py").write_text(TOOLS)
    Path("beside.py").write_text(beside)
    return "tools.py"


def test_the_tools_are_imported_once_and_never_by_the_server(bench, monkeypatch):
    monkeypatch.setenv("FROM_DOT_ENV", "")
    bench.open(write("import os\nos.environ['FROM_DOT_ENV'] = 'set'\nVERSION = 1"))
    assert (bench.call("version"), os.environ["FROM_DOT_ENV"]) == (1, "set")
    assert (len(bench.noted("imports")), "beside" in sys.modules) == (1, False)


@pytest.mark.parametrize(
    "unshareable",
    [
        "import threading, time\nthreading.Thread(target=time.sleep, args=[600]).start()",
        "import sqlite3\ndb = sqlite3.connect('db')\ndb.execute('CREATE TABLE IF NOT EXISTS t (n)')",
        "import random\ndice = random.Random()",
    ],
    ids=["thread", "connection", "generator"],
)
def test_each_worker_imports_what_a_fork_would_break_from_the_text_that_was_loaded(bench, monkeypatch, unshareable):
    monkeypatch.setattr("stepweave.workers.crew.EXIT_SECONDS", 0.1)
    bench.open(write(f"{unshareable}\nVERSION = 1"))
    write("broken since")
    assert bench.call("version") == 1
    assert bench.noted("imports")[1:] == bench.noted("calls")
    bench.stack.close()
    bench.await_ends(*bench.noted("imports"))


@pytest.mark.parametrize(
    ("text", "told"), [("1 / 0", r"\(line 2\): ZeroDivision"), ("import os; os._exit(4)", "status 4")]
)
def test_a_file_that_does_not_load_is_refused(bench, text, told):
    with pytest.raises(Invalid, match=told):
        bench.open(write(text))


def test_a_change_is_loaded_while_calls_finish_on_the_old_code(bench, caplog):
    old = bench.open(write("VERSION = 1"), reload=True).start("version", wait=True)
    bench.noted("calls")
    Path("beside.py").write_text("VERSION = 2")
    eventually(lambda: bench.call("version") == 2)

    Path("beside.py").write_text("VERSION = (")
    eventually(lambda: "SyntaxError" in caplog.text)
    assert bench.call("version") == 2

    Path("beside.py").write_text("import time\nopen('hung', 'w').write('1')\ntime.sleep(600)")
    bench.noted("hung")
    Path("tools.py").write_text("import stepweave\n@stepweave.tool\ndef other(n: int): return n")
    eventually(lambda: list(bench.toolbox.signatures) == ["other"])
    assert (bench.call("other", n=3), bench.fault("version").kind) == (3, "not_found")

    Path("go").touch()
    assert old.result(PATIENCE) == 1
    bench.await_ends(*bench.noted("imports"), *bench.noted("calls"))
