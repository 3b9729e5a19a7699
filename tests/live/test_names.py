"""Default names among the processes that share a data folder."""

from contextlib import closing

from streamscene.config import Stream
from streamscene.events import Status
from streamscene.live.names import StreamNames
from tests.running import jsonl, piped
from tests.sounds import of, room, wav


def run(folder, *sources, heard=True, name=""):
    with closing(StreamNames(str(folder))) as names:
        claimed = [stream.name for stream in names.claim([Stream(source=source, name=name) for source in sources])]
        names.take([Status(name, 0, online=heard, reason="") for name in claimed])
    return claimed


def test_a_name_stays_with_its_source(tmp_path):
    assert run(tmp_path, "rtsp://cam/typo", heard=False) == ["cam"]
    assert run(tmp_path, "rtsp://me:old@cam/a?token=1") == ["cam"]
    assert run(tmp_path, "rtsp://cam/b?channel=1", "rtsp://cam/b?channel=2") == ["cam-2", "cam-3"]
    assert run(tmp_path, "rtsp://cam/b?channel=2", "rtsp://me:new@cam/a?token=2") == ["cam-3", "cam"]
    assert run(tmp_path, "rtsp://cam/c", name="cam") == ["cam"]
    assert run(tmp_path, "mic:USB", name="Mic") == ["Mic"]
    assert run(tmp_path, "mic") == ["mic-2"]


def test_two_files_of_one_name_stay_apart_in_turn(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        wav(tmp_path / folder / "tape.wav", room(0.3))
    names = [of(jsonl("listen", tmp_path / folder / "tape.wav"), "scene")[0]["stream"] for folder in "aba"]
    assert names == ["tape", "tape-2", "tape"]


def test_two_pipes_stay_apart_at_once(stack):
    for name in ("stdin", "stdin-2"):
        listening = piped(stack)
        listening.send(room(8))
        assert listening.wait("status", online=True)["stream"] == name
