"""HLS lists as text, and a live stream from FFmpeg."""

import threading

import pytest

from streamscene.errors import InputError
from streamscene.net.address import parse_address
from streamscene.net.http import Web
from streamscene.sources import hls
from streamscene.sources.hls import Part, Segment
from streamscene.sources.playlist import Playlist
from tests.running import Listening, until
from tests.servers import play, web_server
from tests.sounds import of


def listed(text):
    return hls.parse_segments(Playlist("", text.split()))


def segments(first, last, ending=""):
    entries = " ".join(f"#EXTINF:1, {number}.ts" for number in range(first, last + 1))
    return f"#EXT-X-MEDIA-SEQUENCE:{first} {entries} {ending}"


@pytest.fixture
def follow(stack, tmp_path):
    """Gives the bytes of a stream whose list reads first one way and then another. Each segment holds its number."""
    url = f"{web_server(stack, tmp_path).url}/a.m3u8"
    for number in range(10):
        (tmp_path / f"{number}.ts").write_text(str(number))

    def follow(first, reloaded=""):
        (tmp_path / "a.m3u8").write_text("\n".join(reloaded.split()))
        return b"".join(hls.chunks(Web(parse_address(url), None), url, listed(first), threading.Event()))

    return follow


@pytest.mark.parametrize("segment_type", ["mpegts", "fmp4"])
def test_live_hls(stack, bark, tmp_path, segment_type):
    options = f"-c:a aac -f hls -hls_time 1 -hls_segment_type {segment_type} -master_pl_name top.m3u8".split()
    play(stack, "-i", bark, *options, tmp_path / "live.m3u8")
    until((tmp_path / "top.m3u8").exists)
    listening = Listening(stack, f"{web_server(stack, tmp_path).url}/top.m3u8")
    first, second = (listening.wait("effect_start", n, effect="dog")["start_s"] for n in (2, 3))
    assert second - first == pytest.approx(8, abs=0.6)
    assert not of(listening.end(), "gap")


def test_sound_alone_comes_first_and_then_the_smallest_picture():
    text = """#EXTM3U #EXT-X-STREAM-INF:BANDWIDTH=1000000,CODECS="a,b" large #EXT-X-STREAM-INF:BANDWIDTH=90000 small
        #EXT-X-MEDIA:TYPE=SUBTITLES,URI="words" #EXT-X-MEDIA:TYPE=AUDIO #EXT-X-MEDIA:TYPE=AUDIO,URI="sound" """
    assert hls.variants(Playlist("", text.split())) == ["sound", "small", "large"]


def test_a_byte_range_without_a_start_follows_on():
    listing = listed("""#EXT-X-MEDIA-SEQUENCE:7 #EXT-X-MAP:URI="a",BYTERANGE="10@0"
        #EXTINF:1, #EXT-X-BYTERANGE:20@10 a #EXTINF:1, #EXT-X-BYTERANGE:5 a #EXTINF:1, b""")
    header = Part("a", "bytes=0-9")
    assert listing.segments == [
        Segment(7, header, Part("a", "bytes=10-29")),
        Segment(8, header, Part("a", "bytes=30-34")),
        Segment(9, header, Part("b", None)),
    ]


def test_flaws_in_unused_tags_and_an_unfinished_segment_are_passed_over():
    listing = listed("#EXT-X-TARGETDURATION:1.5 #EXT-X-PROGRAM-DATE-TIME:soon #EXTINF:1, a #EXTINF:1,")
    assert listing.segments == [Segment(0, None, Part("a", None))]


@pytest.mark.parametrize("flaw", ["#EXTINF:long,", "#EXT-X-KEY:URI=k", "#EXT-X-MAP:BYTERANGE=1"])
def test_a_malformed_list_is_named(flaw):
    with pytest.raises(InputError, match="HLS list is malformed"):
        listed(f"{flaw} #EXTINF:1, a")


def test_a_live_list_is_joined_near_its_end_and_no_segment_comes_twice(follow):
    assert follow(segments(0, 5), reloaded=segments(2, 7, "#EXT-X-ENDLIST")) == b"34567"


def test_a_finished_list_plays_from_its_start_with_each_header_once(follow):
    text = '#EXT-X-MAP:URI="8.ts" #EXTINF:1, 0.ts #EXTINF:1, 1.ts #EXT-X-MAP:URI="9.ts" #EXTINF:1, 2.ts #EXT-X-ENDLIST'
    assert follow(text) == b"80192"


def test_a_list_that_skips_is_given_up(follow):
    with pytest.raises(InputError, match="skipped or started again"):
        follow(segments(0, 2), reloaded=segments(4, 6, "#EXT-X-ENDLIST"))


def test_encrypted_segments_are_refused(follow):
    assert follow("#EXT-X-KEY:METHOD=NONE " + segments(0, 1, "#EXT-X-ENDLIST")) == b"01"
    with pytest.raises(InputError, match="encrypted"):
        follow('#EXT-X-KEY:METHOD=AES-128,URI="key" ' + segments(0, 1, "#EXT-X-ENDLIST"))
