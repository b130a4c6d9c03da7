"""Who gets a slot next, and how many one run or flow can hold."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from stepweave.fairness import FairQueue, Share
from stepweave.runner.fair_threads import FairThreads
from stepweave.runner.scheduler import Scheduler
from stepweave.runs.change import changing
from support.flows import flow, transform
from support.probes import PATIENCE


def filled(queue, *shares, count=300):
    for share in shares:
        for number in range(count):
            queue.put(share, number)
    return list(iter(queue.take, None))


def test_one_run_and_one_flow_leave_room_for_others():
    queue = FairQueue(256)
    assert len(filled(queue, Share("bulk", "first"))) == 128
    assert len(filled(queue, *(Share("bulk", str(run)) for run in range(300)), count=1)) == 52
    assert len(filled(queue, Share("other", "run"), count=1)) == 1


def test_conversations_go_first_and_have_slots_that_nothing_else_gets():
    queue = FairQueue(16)
    taken = filled(queue, *(Share(str(run), str(run)) for run in range(99)), count=1)
    assert (len(taken), len(filled(queue, Share("chat", "a", True), count=1))) == (14, 1)
    queue.put(late := Share("chat", "b", True), 0)
    queue.release(taken[0][0])
    assert queue.take() == (late, 0)


def test_flows_take_turns_and_so_do_their_runs_each_in_its_own_order():
    queue, order = FairQueue(1), []
    for share in (Share("a", "a1"), Share("a", "a2"), Share("b", "b1")):
        for number in range(4):
            queue.put(share, number)
    while taken := queue.take():
        order.append((taken[0].run, taken[1]))
        queue.release(taken[0])
    assert order[:4] == [("a1", 0), ("b1", 0), ("a2", 0), ("b1", 1)]
    assert (Counter(run for run, _ in order), queue.queued) == ({"a1": 4, "a2": 4, "b1": 4}, 0)


def test_a_narrow_scheduler_widens_around_jobs_that_block():
    scheduler, together, passed = Scheduler(narrow=True), threading.Barrier(10, timeout=PATIENCE), []
    for _ in range(10):
        scheduler.submit(Share("f", "r"), lambda: passed.append(together.wait()))
    assert (scheduler.drain(PATIENCE), sorted(passed)) == (True, list(range(10)))


def test_a_receiver_that_hangs_leaves_threads_for_the_others():
    threads, go, served, done = FairThreads("test", 8), threading.Event(), threading.Event(), []
    for _ in range(50):
        threads.submit(lambda: "hangs", lambda: done.append(go.wait(2 * PATIENCE)))
    threads.submit(lambda: "other", served.set)
    assert (served.wait(PATIENCE), done) == (True, [])
    go.set()
    assert (threads.drain(PATIENCE), done) == (True, [True] * 50)


def test_commits_that_wait_for_one_run_hold_no_connection(local_engine):
    services, arrived = local_engine.services, threading.Semaphore(0)
    run = local_engine.succeeded(flow([transform("a", "1")])).id

    def commit():
        arrived.release()
        with changing(services, run):
            pass

    with ThreadPoolExecutor(40) as pool, changing(services, run):
        for _ in range(40):
            pool.submit(commit)
        assert all(arrived.acquire(timeout=PATIENCE) for _ in range(40))
        assert local_engine.succeeded(flow([transform("a", "2")])).result == 2
        assert local_engine.sql("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted") == []
