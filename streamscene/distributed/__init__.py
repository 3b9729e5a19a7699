"""Files and live streams on a Ray cluster. Categories, history and sinks stay with the command that was typed."""

import importlib
import os

from streamscene.errors import StreamsceneError

# Ray reads these as it loads, so it is loaded here, before any module of this package.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # or under `uv run` Ray would upload the working folder
try:
    importlib.import_module("ray")
except ImportError:
    raise StreamsceneError("--ray needs Ray; install it with `pip install 'streamscene[ray]'`") from None
