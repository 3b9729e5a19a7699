"""`--record` keeps what came, in any codec, or says that it could not."""

import numpy as np
import pytest
from pytest import approx

from streamscene.audio.read import mono_blocks, opened, read_file
from streamscene.config import Record
from streamscene.live.recorder import Recorder
from tests.audio.media import joined, tone, total_s


def record(source, folder):
    recorder = Recorder(Record(folder=str(folder)), "camera", streams=1)
    list(read_file(source, 0.1, tap=recorder.write))
    recorder.close()
    return recorder


def kept(folder):
    return sorted(folder.glob("camera/*.programme.*"))


@pytest.mark.parametrize(
    ("options", "stored_as"),
    [
        ("-c:a pcm_alaw -f wav -ar 8000", "pcm_alaw"),
        ("-c:a pcm_mulaw -f au -ar 8000", "pcm_mulaw"),
        ("-c:a g722 -f wav -ar 16000", "adpcm_g722"),
        ("-c:a pcm_s16be -f aiff", "pcm_s16be"),
        ("-c:a pcm_s24le -f wav", "pcm_s24le"),
        ("-c:a libmp3lame -f mp3", "mp3"),
        ("-c:a mp2 -f mpegts", "mp2"),
        ("-c:a ac3 -f mpegts", "ac3"),
        ("-c:a aac -f adts", "aac"),
        ("-c:a aac -f mpegts", "aac"),
        ("-c:a aac -f mp4", "aac"),
        ("-c:a libopus -f ogg", "opus"),
        ("-c:a libvorbis -f ogg", "vorbis"),
        ("-c:a flac -f ogg", "flac"),
        ("-c:a aac -f latm", "flac"),
        ("-c:a g726 -f wav -ar 8000", "flac"),
        ("-c:a nellymoser -f flv -ar 8000", "flac"),
        ("-c:a wmav2 -f asf", "flac"),
    ],
)
def test_any_codec_is_kept(tmp_path, options, stored_as):
    source = tone(tmp_path / "source", *options.split())
    assert record(source, tmp_path / "kept").failure is None
    (path,) = kept(tmp_path / "kept")
    with opened(path) as container:
        assert container.streams[0].codec_context.codec.canonical_name == stored_as
    ours, theirs = (np.concatenate(list(mono_blocks(each))) for each in (path, source))
    assert len(ours) / 16_000 == approx(4, abs=0.1)
    assert ours.std() == approx(theirs.std(), rel=0.02)


@pytest.mark.parametrize("change", ["-c:a mp2", "-ar 22050", "-ac 2", "-output_ts_offset 0", "-output_ts_offset 30"])
def test_a_change_of_format_or_a_jump_starts_a_new_file(tmp_path, change):
    second = tone(tmp_path / "b.ts", "-c:a", "aac", "-output_ts_offset", 4, *change.split())
    record(joined(tmp_path / "all.ts", tone(tmp_path / "a.ts", "-c:a", "aac"), second), tmp_path / "kept")
    assert [total_s(read_file(path)) for path in kept(tmp_path / "kept")] == approx([4, 4], abs=0.15)


def test_a_recording_that_cannot_be_kept_is_a_failure_with_one_warning(tmp_path, caplog):
    (tmp_path / "kept").write_text("a file, not a folder")
    failure = record(tone(tmp_path / "a.mp3"), tmp_path / "kept").failure
    assert failure.startswith(f"cannot record to {tmp_path / 'kept'}: ")
    assert caplog.messages == [f"camera: {failure}"]
