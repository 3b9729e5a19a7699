"""Files are replaced whole, and a cap deletes only what we wrote, where we wrote it."""

import os
import random
import shutil
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from streamscene.files import enforce_cap, finish_timed, printable, replacing, slug, timed_path


def replace_text(path, text, **options):
    with replacing(path, **options) as part:
        part.write_text(text)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o775])
def test_permissions_stay_and_nothing_is_readable_meanwhile(tmp_path, mode):
    path = tmp_path / "a.csv"
    path.touch()
    path.chmod(mode)
    with replacing(path) as part:
        part.write_text("new")
        assert stat.S_IMODE(part.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == mode and path.read_text() == "new"


def test_a_link_is_followed_only_if_asked(tmp_path):
    mine, link, typed = tmp_path / "mine", tmp_path / "link", tmp_path / "typed"
    mine.write_text("mine")
    link.symlink_to(mine)
    replace_text(link, "new")
    assert (mine.read_text(), link.read_text()) == ("mine", "new")
    typed.symlink_to(mine)
    replace_text(typed, "asked", follow_link=True)
    assert mine.read_text() == "asked" and typed.is_symlink()


def test_a_descriptor_is_written_in_place(tmp_path):
    script = (
        "import pathlib, streamscene.files as f\nwith f.replacing(pathlib.Path('/dev/fd/1')) as p: p.write_text('x')"
    )
    with (tmp_path / "out").open("w+") as out:
        subprocess.run([sys.executable, "-c", script], stdout=out, check=True)
        assert out.read() == "x"


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / ("a" * 251 + ".csv")  # the longest name that there can be
    replace_text(path, "old")
    with pytest.raises(KeyError), replacing(path) as part:
        part.write_text("half")
        raise KeyError
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_folder_in_the_way_is_named(tmp_path):
    with pytest.raises(IsADirectoryError) as caught:
        replace_text(tmp_path, "new")
    assert caught.value.filename == str(tmp_path)


def test_any_text_becomes_one_level_of_its_own():
    rng = random.Random(1)
    texts = {"".join(rng.choices("a./\\+# \n\0é𝒜\udc80\udc81", k=rng.choice([1, 2, 3, 80]))) for _ in range(2000)}
    slugs = {slug(text) for text in texts}
    assert len(slugs) == len(texts)
    for level in slugs:
        assert level == printable(level) and not set(level) & set("/\\+#")
        assert not level.startswith(".") and len(level.encode()) <= 255


def clip(folder, unix, stream="hall"):
    path = timed_path(folder, stream, unix, ".dog.clip.flac")
    path.write_bytes(bytes(100))
    finish_timed(path)
    return path


def test_the_oldest_go_first_over_all_streams_and_the_newest_stays(tmp_path):
    clips = [clip(tmp_path, n, stream) for n, stream in enumerate("abab")]
    enforce_cap(tmp_path, "programme", 0)
    enforce_cap(tmp_path, "clip", 250)
    assert [path.exists() for path in clips] == [False, False, True, True]
    enforce_cap(tmp_path, "clip", 0)
    assert [path.exists() for path in clips] == [False, False, False, True]
    assert sum(path.is_file() for path in (tmp_path / ".streamscene").rglob("*")) == 1


def test_copies_edits_and_links_are_the_users(tmp_path):
    ours, edited, retagged, replaced, linked, moved, newest = (clip(tmp_path, n) for n in range(7))
    other = clip(tmp_path, 0, "yard").parent
    shutil.copytree(ours.parent, tmp_path / "keep")
    (tmp_path / "alias").symlink_to(tmp_path / "keep")
    mine = [*(tmp_path / "keep").iterdir(), edited, retagged, replaced, linked]
    for name in (ours.with_suffix(".txt"), ours.with_name(ours.name.replace("dog", "best")), other / edited.name):
        mine.append(Path(shutil.copy2(ours, name)))
    edited.write_bytes(bytes(50))
    times = retagged.stat()
    retagged.write_bytes(b"t" * 100)
    os.utime(retagged, ns=(times.st_atime_ns, times.st_mtime_ns))
    replaced.unlink()
    replaced.write_text("mine")
    mine.append(linked.rename(tmp_path / "elsewhere.flac"))
    linked.symlink_to(mine[-1])
    mine.append(moved.rename(other / moved.name))
    enforce_cap(tmp_path, "clip", 0)
    assert [path for path in mine if not path.exists()] == []
    assert not ours.exists() and newest.exists()


def test_a_name_is_given_once_and_never_that_of_a_link(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "19700101T000000Z.programme.mp3").symlink_to(tmp_path / "nothing")
    names = [timed_path(tmp_path, "a", 0, ".programme.mp3").name for _ in range(2)]
    assert names == ["19700101T000000Z_001.programme.mp3", "19700101T000000Z_002.programme.mp3"]


def test_a_growing_file_stays_and_one_left_by_a_crash_goes_unless_it_was_edited(tmp_path):
    crashed, edited, growing = (timed_path(tmp_path, s, n, ".programme.mp3") for n, s in enumerate("bca"))
    latest = timed_path(tmp_path, "b", 9, ".programme.mp3")
    for path in (crashed, edited, growing, latest):
        path.write_bytes(bytes(100))
    now = time.time()
    os.utime(crashed, (now - 5, now - 5))
    os.utime(edited, (now + 600, now + 600))
    later = timed_path(tmp_path, "c", 9, ".programme.mp3")
    later.write_bytes(bytes(100))
    os.utime(later, (now + 1, now + 1))
    enforce_cap(tmp_path, "programme", 0)
    assert [path.exists() for path in (crashed, edited, growing, latest)] == [False, True, True, True]


def test_files_from_before_receipts_are_ours_only_if_untouched_and_in_place(tmp_path):
    def earlier(folder, age_s, ending=".dog.clip.flac"):
        path = tmp_path / folder / (time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() - age_s)) + ending)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(100))
        return path

    untouched = earlier("hall", 20)
    copied = earlier("hall", 3600)
    os.utime(copied, (time.time() - 3590, time.time() - 3590))
    mine = [copied, earlier("hall", 600), earlier("keep", 20), earlier("hall", 20, ".dog.clip.txt")]
    clip(tmp_path, time.time())
    mine.append(earlier("hall", 10))
    clip(tmp_path, time.time())
    enforce_cap(tmp_path, "clip", 0)
    assert not untouched.exists() and all(path.exists() for path in mine)
