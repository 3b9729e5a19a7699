"""Applying a run's retention to its own streams, and to no others."""

import time
from collections.abc import Collection, Mapping

from streamscene.config import Config
from streamscene.history.database import History
from streamscene.history.retention import DAY_S, Retention

_IN_MEMORY_DAYS = 1.0  # the retention of a history that has no folder
_LEAST_WITH_LOGS_S = 2 * DAY_S  # a day's log is written whole from the history, until after the day's end


def _setting_days(config: Config) -> float | None:
    """The retention that the user has asked for, if any."""
    if not config.data_dir:
        return _IN_MEMORY_DAYS
    return config.retention_days


def forget_expired(history: History, config: Config, open_rows: Mapping[str, Collection[int]]) -> None:
    """Within a transaction. Open rows stay, or their ids could go to other rows while they are still in use."""
    history.upgrade()
    now_unix = time.time()
    next_row = history.next_row()
    retentions = history.retentions()
    unknown = [stream.name for stream in config.streams if stream.name not in retentions]
    last_heard_unix = history.last_heard(unknown)
    for stream in config.streams:
        retention = retentions.get(stream.name)
        if retention is None:
            retention = Retention(read_unix=last_heard_unix.get(stream.name, now_unix))
            if stream.name in last_heard_unix:
                retention.first_row = next_row
        retention.read_clock(now_unix, next_row)
        keep_s = retention.keep_s(_setting_days(config))
        if config.logs:
            keep_s = max(keep_s, _LEAST_WITH_LOGS_S)
        history.forget(stream.name, retention.expire(now_unix, keep_s, next_row), open_rows[stream.name])
        history.save_retention(stream.name, retention)
