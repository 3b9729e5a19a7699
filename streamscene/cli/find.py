"""`find`."""

import signal
from argparse import Namespace
from collections.abc import Sequence
from datetime import UTC
from functools import partial

from streamscene.airings.loading import Watched
from streamscene.audio.folders import recordings
from streamscene.cli import FAILURE, SUCCESS, complain
from streamscene.cli.batch import counted, tell_of, workers_for
from streamscene.cli.progress import ProgressBar
from streamscene.cli.report import Report
from streamscene.cli.settings import settings
from streamscene.config import Analysis
from streamscene.errors import StreamsceneError
from streamscene.offline import pool
from streamscene.offline.find import search_file
from streamscene.offline.results import Result
from streamscene.outputs.airings import clip_table
from streamscene.timeline.periods import zone_named
from streamscene.timeline.spans import Timeline, spans_of
from streamscene.timeline.start_times import start_of


def find(args: Namespace) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up, as after Ctrl-C

    config = settings(args)
    paths, problems = recordings(args.inputs)
    report = Report(args, paths, [*paths, *recordings(args.clips)[0]])
    if report.format == "html":
        raise StreamsceneError("a page shows matches among scenes; make it with `analyze --watch FOLDER`")
    zone = zone_named(config.timezone) if args.name_time else UTC
    starts_unix = {path: start_of(path, args.name_time, zone) for path in paths if args.name_time}
    watched = Watched(args.clips, complain)
    for problem in problems:
        complain(problem)

    results = _results(watched, config, paths, args.jobs)
    if report.format == "jsonl":
        report.write_events({result.stream: result.events for result in results})
    else:
        timelines = [
            Timeline(result.stream, spans_of(result.events), starts_unix.get(result.stream))
            for result in results
            if result.events or not result.error
        ]
        events = [event for result in results for event in result.events]
        report.write(timelines, zone, clip_table(watched.names, events))
    return FAILURE if problems or watched.problems or any(result.error for result in results) else SUCCESS


def _results(watched: Watched, config: Analysis, paths: Sequence[str], jobs: int | None) -> list[Result]:
    """In the order of `paths`."""
    total_bytes = sum(map(pool.size_of, paths))
    bar = ProgressBar(total_bytes)
    search = partial(search_file, watched, config)
    workers = workers_for(len(paths), total_bytes, jobs)
    if workers > 1:
        results = counted(pool.in_parallel(search, paths, workers), bar)
    else:
        results = (search(path, bar.advance) for path in paths)
    done = {}
    with bar.shown(terminal_is_busy=False):
        for result in results:
            tell_of(result)
            done[result.stream] = result
    return [done[path] for path in paths]
