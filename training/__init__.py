"""How the shipped model is made. README.md in this folder gives the commands."""

import streamscene  # noqa: F401 (switches onnxruntime's telemetry off before anything loads it)
