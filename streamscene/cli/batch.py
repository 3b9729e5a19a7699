"""Getting each file's result for `analyze`: from the journal, this process, a pool of processes or a cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from streamscene.cli import complain
from streamscene.cli.progress import ProgressBar
from streamscene.events import Window
from streamscene.offline import pool
from streamscene.offline.journal import Journal
from streamscene.offline.results import Job, Result, analyze_file

_POOL_FROM_BYTES = 2 * 2**20  # less is done before the workers could start


class Batch:
    def __init__(
        self,
        job: Job,
        *,
        journal: Journal | None,
        workers: int | None,
        ray_address: str | None,
        write_window: Callable[[Window], None] | None,
        on_result: Callable[[Result], None] | None = None,
    ) -> None:
        """With `write_window`, windows go there as soon as they can, instead of piling up in the results."""
        self._job = job
        self._journal = journal
        self._workers = workers
        self._ray_address = ray_address
        self._write_window = write_window
        self._on_result = on_result
        self._done: dict[str, Result] = {}

    def results(self, paths: Sequence[str]) -> list[Result]:
        """Every file's result, in the order of `paths`."""
        if self._journal:
            for result in self._journal.finished(paths):
                self._keep(result)
        if self._done:
            complain(f"resuming: {len(self._done)} of {len(paths)} files are already done")
        self._analyse([path for path in paths if path not in self._done])
        return [self._done[path] for path in paths]

    def _analyse(self, paths: Sequence[str]) -> None:
        total_bytes = sum(pool.size_of(path) for path in paths)
        bar = ProgressBar(total_bytes)
        results = self._start(paths, total_bytes, bar)  # before the bar has a thread, since it may fork
        with bar.shown(terminal_is_busy=self._job.windows and sys.stdout.isatty()):
            for result in results:
                tell_of(result)
                if self._journal:
                    self._journal.add(result)
                self._keep(result)

    def _start(self, paths: Sequence[str], total_bytes: int, bar: ProgressBar) -> Iterator[Result]:
        if self._ray_address:
            from streamscene.distributed.files import on_ray

            return counted(on_ray(self._ray_address, self._job, paths), bar)
        workers = workers_for(len(paths), total_bytes, self._workers)
        if workers > 1:
            sys.stdout.flush()  # or each forked worker would write what is in the buffer again
            return counted(pool.in_parallel(partial(analyze_file, self._job), paths, workers), bar)
        on_window = None if self._journal else self._write_window  # a journal needs each result whole
        return pool.in_turn(self._job, paths, bar.advance, on_window)

    def _keep(self, result: Result) -> None:
        if self._write_window:
            for event in result.events:
                if isinstance(event, Window):
                    self._write_window(event)
            result.events = [event for event in result.events if not isinstance(event, Window)]
        if self._on_result:
            self._on_result(result)
        self._done[result.stream] = result


def tell_of(result: Result) -> None:
    for note in result.notes:
        complain(f"{result.stream}: {note}")
    if result.error:
        complain(result.error)


def workers_for(files: int, total_bytes: int, asked_for: int | None) -> int:
    by_default = pool.cores() if total_bytes >= _POOL_FROM_BYTES else 1
    return min(files, asked_for or by_default)


def counted(results: Iterable[Result], bar: ProgressBar) -> Iterator[Result]:
    """Other processes say nothing until a file is done, so the bar moves a whole file at a time."""
    for result in results:
        bar.advance(pool.size_of(result.stream))
        yield result
