import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from contextlib import ExitStack  # noqa: E402

import pytest  # noqa: E402


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user-data"))


@pytest.fixture
def stack():
    """Ends the processes and servers that a test starts."""
    with ExitStack() as owner:
        yield owner
