"""What is in flight between threads is bounded by the memory budget."""

from concurrent.futures import Future
from contextlib import closing

import pytest

import sqlnorm
from sqlnorm.options import Resources
from sqlnorm.runtime.workers import OrderedQueue, Workers
from sqlnorm.runtime.workspace import Workspace
from tests.support.notes import notes
from tests.support.running import write_sql


class SlowTask(Future):
    """A task that is not done until somebody waits for it."""

    def result(self):
        return self


@pytest.mark.parametrize(("size", "held"), [(0, 66), (10, 10), (60, 1), (101, 0)])
def test_a_queue_holds_no_more_than_its_budget_and_its_threads_allow(size, held):
    with closing(Workers(64)) as workers:
        queue, tasks = OrderedQueue(workers, budget=100), [SlowTask() for _ in range(80)]
        results = [result for task in tasks for result in queue.add(task, size)]
        assert len(tasks) - len(results) == held
        assert [*results, *queue.drain()] == tasks


@pytest.mark.parametrize(
    ("memory", "asked", "threads"),
    [("1k", 2, 2), ("1k", 64, 4), ("1GiB", 64, 16), ("4GiB", 64, 64)],
)
def test_a_small_budget_gets_fewer_threads(memory, asked, threads):
    with Workspace(Resources(memory=memory, threads=asked)) as workspace:
        assert workspace.workers.threads == threads


@pytest.mark.parametrize("command", ["convert", "load", "diff"])
def test_rows_that_are_large_for_the_budget_are_worked_on_singly(command, tmp_path, monkeypatch):
    rows = [letter * 100_000 for letter in "abcdefgh"]
    dump = write_sql(tmp_path, notes(*rows, columns="id int PRIMARY KEY, body longtext"))
    held, add = [], OrderedQueue.add

    def counting(queue, task, size):
        waited_for = SlowTask()
        waited_for.result = task.result
        yield from add(queue, waited_for, size)
        held.append(len(queue._running))

    monkeypatch.setattr(OrderedQueue, "add", counting)
    options = {"memory": "400k", "threads": 4}
    if command == "convert":
        sqlnorm.convert(dump, output=tmp_path / "out.csv.gz", **options)
    elif command == "load":
        sqlnorm.load(dump, into=tmp_path / "out.duckdb", **options)
    else:
        sqlnorm.diff(dump, dump, **options)
    assert max(held) == 0
