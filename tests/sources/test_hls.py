"""HLS lists as text, scripted servers, and streams from FFmpeg."""

import random

import pytest

from streamscene.audio.pieces import Lost
from streamscene.audio.tracks import TrackChoice
from streamscene.errors import InputError
from streamscene.net.http import Web
from streamscene.sources import hls, hls_parts
from streamscene.sources.base import Source
from streamscene.sources.hls_lists import Key, Part, Segment, parse_segments, variants
from streamscene.sources.playlist import Playlist
from tests.audio.media import tone
from tests.running import Listening, until
from tests.servers import answer, play, scripted_server, web_server
from tests.sounds import ffmpeg, of
from tests.sources.streams import heard_s, unpaced

END = "#EXT-X-ENDLIST"
NOT_FOUND = answer(status="HTTP/1.0 404 Not Found")
BUSY = answer(status="HTTP/1.0 503 Busy")


def listed(text, url=""):
    return parse_segments(Playlist(url, text.split()))


def segments(first, last, ending=""):
    entries = " ".join(f"#EXTINF:0.1, {number}.ts" for number in range(first, last + 1))
    return f"#EXT-X-MEDIA-SEQUENCE:{first} {entries} {ending}"


def lines(text):
    return answer("\n".join(text.split()))


@pytest.fixture
def server(stack, monkeypatch):
    """Each of its segments holds its number."""
    monkeypatch.setattr(hls, "_MIN_RELOAD_S", 0.01)
    monkeypatch.setattr(hls_parts, "_RETRY_WAITS_S", (0, 0))
    server = scripted_server(stack)
    server.answers |= {f"/{number}.ts": [answer(str(number))] for number in range(10)}
    return server


@pytest.fixture
def follow(server):
    """Gives one connection's bytes, with ? for a lost segment. The list reads first one way and then the others."""
    url = f"{server.url}/a.m3u8"
    position = hls.Position()

    def follow(first, *reloaded):
        server.answers["/a.m3u8"] = [lines(each) if isinstance(each, str) else each for each in reloaded]
        heard = b""
        for item in hls.Follower(Web(None, None), url, listed(first, url), position, Source()).items():
            if isinstance(item, bytes):
                heard += item
            elif item.lost_s:
                heard += b"?"
        return heard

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


def test_a_master_lists_sounds_are_its_tracks(stack, tmp_path):
    master = ["#EXTM3U"]
    for language, seconds in (("en", 2), ("fr-CA", 4)):
        tone(tmp_path / f"{language}.m3u8", "-c:a", "aac", "-hls_playlist_type", "vod", seconds=seconds)
        master.append(f'#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",LANGUAGE="{language}",URI="{language}.m3u8"')
    (tmp_path / "top.m3u8").write_text("\n".join(master))
    url = f"{web_server(stack, tmp_path).url}/top.m3u8"
    told = []
    for wanted, seconds in ((None, 2), (2, 4), ("fra", 4), ("en", 2)):
        source = unpaced(url)
        source.track = TrackChoice(wanted, told.append)
        assert heard_s(source.pieces()) == pytest.approx(seconds, abs=0.1)
    assert told == ["reading audio track 1 (en); skipped 2 (fr-CA); choose with --track"]


def test_sound_alone_comes_first_and_then_the_smallest_picture():
    text = """#EXTM3U #EXT-X-STREAM-INF:BANDWIDTH=1000000,CODECS="a,b" large #EXT-X-STREAM-INF:BANDWIDTH=90000 small
        #EXT-X-MEDIA:TYPE=SUBTITLES,URI="words" #EXT-X-MEDIA:TYPE=AUDIO #EXT-X-MEDIA:TYPE=AUDIO,URI="sound" """
    assert variants(Playlist("", text.split())) == ["sound", "small", "large"]


@pytest.mark.parametrize("default, best", [(',URI="ours"', ["ours", "v"]), ("", ["v"])])
def test_the_default_sound_is_chosen(default, best):
    text = f"""#EXT-X-MEDIA:TYPE=AUDIO,URI="other" #EXT-X-MEDIA:TYPE=AUDIO,DEFAULT=YES{default}
        #EXT-X-STREAM-INF:PROGRAM-ID=x,FRAME-RATE=,AVERAGE-BANDWIDTH=1.5 v"""
    assert variants(Playlist("", text.split())) == best


def test_a_byte_range_without_a_start_follows_on():
    listing = listed("""#EXT-X-MEDIA-SEQUENCE:7 #EXT-X-MAP:URI="a",BYTERANGE="10@0"
        #EXTINF:1, #EXT-X-BYTERANGE:20@10 a #EXTINF:1, #EXT-X-BYTERANGE:5 a #EXTINF:1, b""")
    header = Part("a", range(10))
    assert listing.segments == [
        Segment(7, header, Part("a", range(10, 30)), 1),
        Segment(8, header, Part("a", range(30, 35)), 1),
        Segment(9, header, Part("b"), 1),
    ]


@pytest.mark.parametrize("whole", [True, False])
def test_a_byte_range_is_kept_to_whether_or_not_the_server_does(server, follow, whole):
    server.answers["/a"] = [answer("abcdef") if whole else answer("cde", status="HTTP/1.0 206 Partial")]
    assert follow(f"#EXTINF:1, #EXT-X-BYTERANGE:3@2 a {END}") == b"cde"
    assert server.requests[0][1]["Range"] == "bytes=2-4"


@pytest.mark.parametrize(
    "flaw",
    [
        "#EXT-X-TARGETDURATION:1.5",
        "#EXT-X-PROGRAM-DATE-TIME:soon",
        "#EXT-X-KEY:URI=k",
        "#EXT-X-MEDIA-SEQUENCE:",
        "#EXTINF:x",
    ],
)
def test_harmless_flaws_and_an_unfinished_segment_are_passed_over(flaw):
    assert listed(f"{flaw} #EXTINF:1;x a #EXTINF:1,").segments == [Segment(0, None, Part("a"), 1)]


@pytest.mark.parametrize(
    "flaw", ["#EXT-X-KEY:METHOD=AES-128", "#EXT-X-KEY:METHOD=AES-128,URI=k,IV=z", "#EXT-X-MAP:BYTERANGE=1"]
)
def test_a_malformed_list_is_named(flaw):
    with pytest.raises(InputError, match="HLS list is malformed"):
        listed(f"{flaw} #EXTINF:1, a")


def test_any_damage_to_a_list_gives_segments_or_a_reason():
    rng = random.Random(1)
    text = f"""#EXT-X-TARGETDURATION:2 #EXT-X-MAP:URI="i",BYTERANGE="1@2" #EXT-X-KEY:METHOD=AES-128,URI="k",IV=0x01
        #EXT-X-BYTERANGE:4@4 {segments(1, 2)} #EXT-X-DISCONTINUITY #EXT-X-GAP #EXTINF:1, c #EXT-X-PLAYLIST-TYPE:VOD
        #EXT-X-MEDIA:TYPE=AUDIO,DEFAULT=YES,URI="s" #EXT-X-STREAM-INF:BANDWIDTH=1 v"""
    for _ in range(3000):
        damaged = list(text)
        for _ in range(5):
            damaged[rng.randrange(len(text))] = rng.choice(' :,="#-9@[')
        playlist = Playlist("http://a/", "".join(damaged).split())
        try:
            assert all(isinstance(uri, str) for uri in variants(playlist))
            assert hls.reload_wait_s(parse_segments(playlist), changed=False) > 0
        except InputError as error:
            assert str(error).startswith(("its HLS", "its list"))


def test_a_list_is_reloaded_after_its_target_duration_or_half_of_it():
    listing = listed("#EXT-X-TARGETDURATION:6 #EXTINF:5.5, a")
    assert (hls.reload_wait_s(listing, changed=True), hls.reload_wait_s(listing, changed=False)) == (6, 3)


def test_a_live_list_is_joined_near_its_end_and_no_segment_comes_twice(follow):
    assert follow(segments(0, 5), NOT_FOUND, segments(0, 4), segments(2, 7, END)) == b"34567"


def test_a_finished_list_plays_from_its_start_with_each_header_once(follow):
    text = f'#EXT-X-MAP:URI="8.ts" #EXTINF:1, 0.ts #EXTINF:1, 1.ts #EXT-X-MAP:URI="9.ts" #EXTINF:1, 2.ts {END}'
    assert follow(text) == b"80192"


def test_a_list_that_skips_is_given_up(follow):
    with pytest.raises(InputError, match="skipped or started again"):
        follow(segments(0, 2), segments(4, 6, END))


def test_a_late_segment_is_waited_for_and_a_missing_one_is_lost(server, follow):
    server.answers["/1.ts"].insert(0, NOT_FOUND)
    server.answers["/2.ts"] = [NOT_FOUND]
    server.answers["/3.ts"] = [answer("three")[:-2], answer("three")]
    assert follow(segments(0, 4, f"#EXT-X-GAP #EXTINF:1, 5.ts {END}")) == b"01?three4?"


def test_the_next_connection_repeats_nothing(server, follow):
    server.answers["/2.ts"][:0] = [BUSY] * 3
    with pytest.raises(InputError, match="answered 503"):
        follow(segments(0, 2))
    assert follow(segments(0, 3, END)) == b"23"


def test_a_list_whose_segments_are_all_missing_says_so(follow):
    with pytest.raises(InputError, match="nothing at that path"):
        follow(f"#EXTINF:1, gone {END}")


@pytest.mark.parametrize("segment_type", ["mpegts", "fmp4", "adts"])
def test_an_advert_in_another_format_is_heard_whole(stack, bark, tmp_path, segment_type):
    runs = []
    for name, options in {"a": "-ar 44100 -ac 2", "b": "-ar 22050 -ac 1 -output_ts_offset 30"}.items():
        if segment_type == "adts":
            muxer = (
                f"-f segment -segment_time 1 -segment_format_options write_id3v2=1 -segment_list {tmp_path}/{name}.m3u8"
            )
            output = tmp_path / f"{name}%d.aac"
        else:
            muxer = f"-f hls -hls_time 1 -hls_segment_type {segment_type} -hls_fmp4_init_filename {name}.mp4"
            output = tmp_path / f"{name}.m3u8"
        ffmpeg("-i", bark, "-t", 3, "-c:a", "aac", *options.split(), *muxer.split(), output)
        runs.append((tmp_path / f"{name}.m3u8").read_text().replace(END, ""))
    (tmp_path / "all.m3u8").write_text("#EXT-X-DISCONTINUITY\n".join([*runs, runs[0]]) + END)
    source = unpaced(f"{web_server(stack, tmp_path).url}/all.m3u8")
    pieces = list(source.pieces())
    assert heard_s(pieces) == pytest.approx(9, abs=0.25)
    assert not [piece for piece in pieces if isinstance(piece, Lost)]
    assert source.finite


def test_aes_128(stack, bark, tmp_path):
    key = tmp_path / "key"
    key.write_bytes(bytes(range(16)))
    (tmp_path / "info").write_text(f"key\n{key}\n")
    options = ["-hls_key_info_file", tmp_path / "info", "-hls_time", 2, "-hls_list_size", 0]
    ffmpeg("-i", bark, "-c:a", "aac", "-f", "hls", *options, tmp_path / "a.m3u8")
    url = f"{web_server(stack, tmp_path).url}/a.m3u8"
    assert heard_s(unpaced(url).pieces()) == pytest.approx(8, abs=0.2)
    for wrong, cause in [(bytes(16), "does not decrypt"), (b"Log in", "has 6 bytes")]:
        key.write_bytes(wrong)
        with pytest.raises(InputError, match=cause):
            list(unpaced(url).pieces())


def test_a_key_covers_what_follows_it_and_its_iv_is_the_segments_number():
    text = '#EXT-X-MAP:URI="i" #EXT-X-KEY:METHOD=AES-128,URI="k" #EXT-X-KEY:METHOD=AES-128,URI="d",KEYFORMAT="drm"'
    first, second = listed(f"{text} {segments(7, 7)} #EXT-X-KEY:METHOD=NONE #EXTINF:1, b").segments
    assert (first.header.key, first.body.key, second.body.key) == (None, Key("k", bytes(15) + b"\7"), None)


def test_other_encryption_is_refused():
    with pytest.raises(InputError, match="only AES-128"):
        listed('#EXT-X-KEY:METHOD=SAMPLE-AES,URI="key" ' + segments(0, 1))
