"""Many files on many cores, with a journal from which an interrupted run resumes."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from streamscene.errors import StreamsceneError
from streamscene.events import Window
from streamscene.offline.results import Job, Result, analyze_file

Progress = Callable[[int], None]  # is told of bytes that have been read
_CHUNK_BYTES = 4 * 2**20  # small files travel to a worker together
_job: Job  # a worker's


def size_of(path: str) -> int:
    with suppress(OSError):
        return os.stat(path).st_size
    return 0


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def chunks(paths: Sequence[str], workers: int) -> list[list[str]]:
    sizes = list(map(size_of, paths))
    most, filled = min(_CHUNK_BYTES, sum(sizes) / (4 * workers)), float("inf")
    found: list[list[str]] = []
    for path, size in zip(paths, sizes, strict=True):
        if filled + size > most:
            found.append([])
            filled = 0
        found[-1].append(path)
        filled += size
    return found


def _prepare(job: Job) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _work(paths: list[str]) -> list[Result]:
    return [analyze_file(_job, path) for path in paths]


def in_turn(
    job: Job, paths: Sequence[str], progress: Progress, on_window: Callable[[Window], None] | None
) -> Iterator[Result]:
    for path in paths:
        yield analyze_file(job, path, progress, on_window)


def in_parallel(job: Job, paths: Sequence[str], workers: int, progress: Progress) -> Iterator[Result]:
    """Results as they are finished. The workers start at once, so that none is forked from a threaded process."""
    from concurrent.futures import ProcessPoolExecutor, as_completed
    from concurrent.futures.process import BrokenProcessPool
    from multiprocessing import active_children

    pool = ProcessPoolExecutor(workers, initializer=_prepare, initargs=(job,))
    pending = {pool.submit(_work, chunk) for chunk in chunks(paths, workers)}

    def results() -> Iterator[Result]:
        try:
            for future in as_completed(pending):
                pending.discard(future)
                for result in future.result():
                    progress(size_of(result.stream))
                    yield result
        except BrokenProcessPool:
            raise StreamsceneError("a worker was killed, perhaps for want of memory; try a smaller --jobs") from None
        finally:
            for worker in active_children() if pending else ():
                worker.kill()
            pool.shutdown(cancel_futures=True)

    return results()
