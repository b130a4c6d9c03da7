"""The script of a child process that runs jq. It imports nothing of Stepweave, so that it starts fast.

A request is two lines: `[alone, wrapped, seconds, max_bytes]` and the input. Without `wrapped` it only compiles.
A reply is one line: an outcome byte, `+` if the child can serve again or `-` if not, and a JSON body.
A byte on the alarm pipe says that the request has turned out slow. The work goes on.
"""

import contextlib
import fcntl
import json
import os
import resource
import signal
import sys
from functools import lru_cache
from itertools import islice
from typing import Any

VALUE = b"v"
ERROR = b"e"
SYNTAX = b"s"
MANY = b"n"
TOO_LARGE = b"l"
NO_MEMORY = b"m"

# Memory that stays with a child, in cached constants or a fragmented heap, is missing from the next expression's.
_RETIRE_BYTES = 96 * 1024 * 1024
_QUICK_SECONDS = 0.1


def main(jq_folder: str, memory_bytes: int, lifeline: int, alarm: int) -> None:
    sys.path.append(jq_folder)
    _confine(memory_bytes, lifeline)
    # Python writes to this pipe as soon as the signal comes, even while jq runs.
    signal.set_wakeup_fd(alarm)
    signal.signal(signal.SIGVTALRM, lambda _number, _frame: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGVTALRM])
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    while header := requests.readline():
        try:
            outcome, body = _serve(header, requests.readline())
        except MemoryError:
            outcome, body = NO_MEMORY, b"null"
        spent = outcome == NO_MEMORY or _mapped_bytes() > _RETIRE_BYTES
        replies.write(b"".join([outcome, b"-" if spent else b"+", body, b"\n"]))
        replies.flush()


def _confine(memory_bytes: int, lifeline: int) -> None:
    os.environ.clear()
    # Without HOME, jq finds `~/.jq` through the password file. UTC makes `localtime` agree with Lambda's.
    os.environ.update(HOME=os.devnull, TZ="UTC0")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS refuses this limit, and a lower one may be in force already.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    # jq never lets a Python handler run, so both signals must kill by their default action.
    fatal = (signal.SIGPROF, signal.SIGIO)
    for number in fatal:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, fatal)
    # SIGIO comes when the parent's end closes. PR_SET_PDEATHSIG would come when the starting *thread* ends.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _serve(header: bytes, data: bytes) -> tuple[bytes, bytes]:
    alone, wrapped, seconds, max_bytes = json.loads(header)
    # Processor time, so that a busy machine is not held against the expression.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_VIRTUAL, _QUICK_SECONDS)
    try:
        return _run(alone, wrapped, data, max_bytes)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _run(alone: str, wrapped: str | None, data: bytes, max_bytes: int) -> tuple[bytes, bytes]:
    try:
        program = _compile(alone, wrapped)
    except ValueError as error:
        return SYNTAX, json.dumps(str(error)).encode()
    try:
        outputs = [] if program is None else list(islice(program.input_text(data.decode()), 2))
    except ValueError as error:
        return ERROR, json.dumps(str(error)).encode()
    succeeded, text = outputs[-1] if outputs else (True, "null")
    if succeeded and len(outputs) > 1:
        return MANY, b"null"
    if len(text) > max_bytes or len(body := text.encode()) > max_bytes:
        return TOO_LARGE, b"null"
    return VALUE if succeeded else ERROR, body


@lru_cache(maxsize=1024)
def _compile(alone: str, wrapped: str | None) -> Any:
    import jq

    jq.compile(alone)
    return None if wrapped is None else jq.compile(wrapped)


def _mapped_bytes() -> int:
    try:
        with open("/proc/self/statm", "rb", buffering=0) as status:  # noqa: PTH123 (pathlib is slow to import)
            return int(status.read(64).split()[0]) * resource.getpagesize()
    except OSError:
        return 0


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
