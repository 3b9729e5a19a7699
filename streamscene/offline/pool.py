"""Many files, one after another or on many cores."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence

from streamscene.errors import StreamsceneError
from streamscene.events import Window
from streamscene.offline.results import Job, Result, analyze_file

_CHUNK_BYTES = 4 * 2**20  # small files travel to a worker together
_LEAST_CHUNKS_PER_WORKER = 4  # so that the workers finish at about the same time
_work_on: Callable[[str], Result]  # a worker's job, sent to it once


def size_of(path: str) -> int:
    """In bytes. A file that cannot be read counts for nothing; its analysis will say why."""
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def chunks(paths: Sequence[str], workers: int) -> list[list[str]]:
    """The paths in order, in lots that each make one task."""
    sizes = [size_of(path) for path in paths]
    most_bytes = min(_CHUNK_BYTES, sum(sizes) / (_LEAST_CHUNKS_PER_WORKER * workers))
    lots: list[list[str]] = []
    filled_bytes = 0
    for path, size in zip(paths, sizes, strict=True):
        if not lots or filled_bytes + size > most_bytes:
            lots.append([])
            filled_bytes = 0
        lots[-1].append(path)
        filled_bytes += size
    return lots


def in_turn(
    job: Job, paths: Sequence[str], progress: Callable[[int], None], on_window: Callable[[Window], None] | None
) -> Iterator[Result]:
    """Results from this process. `progress` is told of bytes as they are read."""
    for path in paths:
        yield analyze_file(job, path, progress, on_window)


def _prepare_worker(work_on: Callable[[str], Result]) -> None:
    global _work_on
    _work_on = work_on
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends its workers
    threading.Thread(target=_end_with_parent, name="parent watch", daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers, which would wait for their next task for ever."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(paths: list[str]) -> list[Result]:
    return [_work_on(path) for path in paths]


def in_parallel(work_on: Callable[[str], Result], paths: Sequence[str], workers: int) -> Iterator[Result]:
    """Results as they are finished. The workers start at once, so that none is forked from a threaded process."""
    from concurrent.futures import ProcessPoolExecutor, as_completed
    from concurrent.futures.process import BrokenProcessPool
    from multiprocessing import active_children

    pool = ProcessPoolExecutor(workers, initializer=_prepare_worker, initargs=(work_on,))
    pending = {pool.submit(_work, chunk) for chunk in chunks(paths, workers)}

    def results() -> Iterator[Result]:
        try:
            for future in as_completed(pending):
                pending.discard(future)
                yield from future.result()
        except BrokenProcessPool:
            raise StreamsceneError("a worker was killed, perhaps for want of memory; try a smaller --jobs") from None
        finally:
            if pending:  # the run was cut short, and a shutdown would wait for the files in hand
                for worker in active_children():
                    worker.kill()
            pool.shutdown(cancel_futures=True)

    return results()
