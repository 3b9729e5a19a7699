"""Files, as Ray tasks."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import ray

from streamscene.distributed.connection import connect
from streamscene.offline.pool import chunks
from streamscene.offline.results import Job, Result, analyze_file

RETRIES = 5
_TASKS_PER_CORE = 4  # handed to Ray at a time: no core waits for work, and results do not pile up


def _work(job: Job, folder: str, paths: list[str]) -> list[Result]:
    if os.path.isdir(folder):  # relative paths start from where the command was typed
        os.chdir(folder)
    return [analyze_file(job, path) for path in paths]


def on_ray(address: str, job: Job, paths: Sequence[str]) -> Iterator[Result]:
    """Results as they are finished.

    Every node must see the files under the same paths. Those of a node that dies are done again.
    """
    nodes = connect(address)
    task = ray.remote(max_retries=RETRIES, scheduling_strategy="SPREAD")(_work)
    shared_job = ray.put(job)
    most_running = _TASKS_PER_CORE * int(ray.cluster_resources().get("CPU", 1))
    waiting = deque(chunks(paths, nodes))
    running: dict[ray.ObjectRef[Any], list[str]] = {}  # each task's files
    while waiting or running:
        while waiting and len(running) < most_running:
            chunk = waiting.popleft()
            running[task.remote(shared_job, os.getcwd(), chunk)] = chunk
        (finished,), _ = ray.wait(list(running), num_returns=1)
        yield from _results_of(finished, running.pop(finished))


def _results_of(task: ray.ObjectRef[Any], paths: Sequence[str]) -> list[Result]:
    try:
        return ray.get(task)
    except ray.exceptions.RayError as error:
        return [Result(path, error=f"{path}: the cluster failed on it: {type(error).__name__}") for path in paths]
