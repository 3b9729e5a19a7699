import pytest

from tests.sounds import real, room, wav


@pytest.fixture
def bark(tmp_path):
    return wav(tmp_path / "bark.wav", room(8, (2, real("dog")[:24000])))
