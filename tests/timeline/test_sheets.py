import random
from pathlib import Path

import pytest

from streamscene.errors import StreamsceneError
from streamscene.timeline.sheets import Label, labels_of, of_kind, read_labels

LABELS = [Label(1.5, 3.0, "dog"), Label(62.25, 70.0, "café door")]


def saved(tmp_path, text):
    path = tmp_path / "labels.txt"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        "1.5\t3\tdog\n62.25\t70\tcafé door\n",
        "\ufeff1.500000\t3.000000\tdog\r\n\\\t100\t2000\r\n\r\n62.25\t70\tcafe\u0301 door",
        "My labels\n\nStart (s);End (s);Label\n1,5;3;dog\n;;\n62,25;70;café door\n",
        'label,onset,offset\r"café door",1:02.25,0:01:10\rdog,1.5,3\r',
        "filename\tonset\toffset\tevent_label\na.wav\t1.5\t3\tdog\na.wav\t62.25\t70\tcafé door\n",
        "1.5  3.0  dog\n62.25 70 café door\n",
        "No,Start,End,Sound\n1,1.5,3,dog\n#2,62.25,70,café door\nTotal,,,2\n",
        ",start_time,end_time,label\n0,1.5,3.0,dog\n1,62.25,70.0,café door\n",
        ",start,end,label\n0,0 days 00:00:01.500000,0 days 00:00:03,dog\n1,0 days 00:01:02.25,1:10,café door\n",
        "0,1,2\n1.5,3,dog\n62.25,70,café door\n",
        "Start (ms),End [ms],Label\n1500,3000,dog\n62 250,70 000,café door\n",
        "startMs|durationInSeconds|Geräusch\n1500|1.5|dog\n62250|7.75 s|café door\n",
        "offset,duration,kind\n1.5,1.5,dog\n62.25,7.75,café door\n",
        "Barks from start to end\n# start end label\n1.5 3 dog\n62.25 70 café door\n",
        'sep=,\nSite,4,2027\nStart (mm:ss),End,Label,Notes\n0:01.5,3,dog,"near,\nloud"\n1:02.25,70,café door\n',
        "start;end;label;kind\n1,500;3;dog;animal\n62,25;70;café door;thing\n",
        "a.wav\thome\t1.5\t3\tdog\na.wav\thome\t62.25\t70\tcafé door\tmixture\n",
        "start_us,end_us,class,sound\n1500000,3000000,3,dog\n62250000,70000000,4,café door\n",
        # Audition
        "Name\tStart\tDuration\tTime Format\tType\tDescription\ndog\t72000\t72000\t48000 Hz\tCue\t\n"
        "café door\t1:02.250\t0:07.750\tdecimal\tCue\tnote\n",
        "Name\tStart\tDuration\tTime Format\ndog\t00:00:01:12\t00:00:01:12\t24 fps\n"
        "café door\t00:01:02:06\t00:00:07:18\t24 fps\n",
        # Reaper
        "#,Name,Start,End,Length,Color\nR1,dog,0:01.500,0:03.000,0:01.500,\nR2,café door,1:02.250,1:10.000,0:07.750,\n",
        # Raven
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tDelta Time (s)\tCall\n"
        "1\tWaveform 1\t1\t1.5\t3\t0\t1.5\tdog\n1\tSpectrogram 1\t1\t1.5\t3\t0\t1.5\tdog\n"
        "2\tWaveform 1\t1\t62.25\t70\t0\t7.75\tcafé door\n",
    ],
)
def test_labels_read_alike_however_they_were_saved(tmp_path, text):
    assert read_labels(saved(tmp_path, text)) == LABELS


@pytest.mark.parametrize(
    "text, cause",
    [
        ("1\t2\ta\n3\tx\tb", "line 2: 'x' is not a time"),
        ("1\t2\ta\n#REF!\t4\tb", "line 2: '#REF!' is not a time"),
        ("5\t2\ta", "before it starts"),
        ("1,250;2,500;a", "'1,250' could be seconds or thousands"),
        ("start_ms,end_ms,label\n1.250,2.500,a", "'1.250' could be ms or thousands"),
        ("NaN\t3\ta\n4\t5\tb", "line 1: 'NaN' is not a time"),
        ("1m30\t2m\ta\n4\t5\tb", "line 1: '1m30' is not a time"),
        ("1,12,17,dog", "three numbers in a row"),
        ("start,end,label\n1,5,3,5,dog", "line 2: it has 5 cells under 3 headings"),
        ("start,end,who,what\n1,2,Ann,dog", "'who' and 'what' could each hold the labels"),
        ("start,lasting,label\n1,2,dog", "names the end or duration"),
        ("start_ms,end,label\n1,2,dog", "'start_ms' has a unit and 'end' has none"),
        ("start_sample,end_sample,label\n1,2,dog", "cannot tell how long 1 sample is"),
        ("start,end,label\n,,dog", "line 2: '' is not a time"),
        ("#,Name,Start,End,Length\nR1,dog,1.1.00,2.1.00,1.0.00", "measures and beats"),
        ("#,Name,Start,End,Length\nR1,dog,0:00:01:10,0:00:02:00,", "counts frames"),
        ("file,start,end,label\na.wav,1,2,dog\nb.wav,1,2,dog", "several files"),
        ("Nothing but words", "no labels"),
    ],
)
def test_doubtful_labels_are_refused(tmp_path, text, cause):
    with pytest.raises(StreamsceneError, match=cause):
        read_labels(saved(tmp_path, text))


def test_our_own_label_files_split_into_scenes_and_effects(tmp_path):
    labels = read_labels(saved(tmp_path, "0\t9\tscene: TV\n1\t2\tdog\n3\t4\tgap: lost\n5\t6\tdead air\n"))
    assert [[label.text for label in of_kind(labels, kind)] for kind in ("scenes", "effects")] == [["TV"], ["dog"]]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252", "latin-1"])
def test_any_usual_encoding(tmp_path, encoding):
    (tmp_path / "r.CSV").write_text("Start,End,Label\r\n1.5,3,dog\r\n62.25,70,café door\r\n", encoding, newline="")
    assert labels_of(tmp_path / "r.wav", "effects") == LABELS


def test_a_reaper_marker_is_a_point(tmp_path):
    assert read_labels(saved(tmp_path, "#,Name,Start,End,Length\nM1,dog,0:02.000,,\n")) == [Label(2, 2, "dog")]


def test_only_the_recordings_own_rows_count(tmp_path):
    rows = ["C:\\x\\a\\R.WAV,1,2,dog", ",3,4,cat", "b/r.wav,5,6,cow", "other,7,8,hen", "quiet.wav,,,", "bad.wav,x,,"]
    path = saved(tmp_path, "\n".join(["filename,onset,offset,event_label", *rows]))
    for recording, texts in {
        "a/r.wav": ["dog", "cat"],
        "b/r.flac": ["cow"],
        "other.wav": ["hen"],
        "quiet.wav": [],
    }.items():
        assert [label.text for label in read_labels(path, Path(recording))] == texts
    with pytest.raises(StreamsceneError, match="could be c/r.wav"):
        read_labels(path, Path("c/r.wav"))
    with pytest.raises(StreamsceneError, match="not stranger.wav"):
        read_labels(path, Path("stranger.wav"))


@pytest.mark.parametrize("heading", ["audio", "name", "stream", ""])
def test_a_column_of_recordings_is_known_under_any_heading(tmp_path, heading):
    path = saved(tmp_path, f"{heading},start,end,what\nr.wav,12,17,dog\nr2.wav,1,2,dog\n")
    assert read_labels(path, Path("r.wav")) == [Label(12, 17, "dog")]


def test_ravens_times_run_on_through_a_sequence_of_files(tmp_path):
    header = "Selection\tBegin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\tAnnotation\n"
    (tmp_path / "b.Table.1.selections.txt").write_text(header + "1\t5\t6\ta.wav\t5\tcat\n2\t72\t77\tb.wav\t12\tdog\n")
    assert labels_of(tmp_path / "b.wav", "effects") == [Label(12, 17, "dog")]


def test_columns_may_come_in_any_order_and_unit(tmp_path):
    rng = random.Random(1)
    for _ in range(100):
        start_s, length_s = rng.randrange(40_000) / 4, rng.randrange(400) / 4
        unit, scale = rng.choice([("", 1), ("_s", 1), (" (ms)", 1000), (" in milliseconds", 1000)])
        last, last_s = rng.choice([("End", start_s + length_s), ("duration", length_s)])
        columns = [
            ("", 7),
            ("score", 0.5),
            ("Label", "dog"),
            (f"Start{unit}", start_s * scale),
            (last + unit, last_s * scale),
        ]
        rng.shuffle(columns)
        if columns[-1][0] == "":
            columns.reverse()
        delimiter = rng.choice("\t;,|")
        text = "\n".join(delimiter.join(map(str, row)) for row in zip(*columns, strict=True))
        assert read_labels(saved(tmp_path, text)) == [Label(start_s, start_s + length_s, "dog")], text


def test_a_mangled_sheet_gives_sound_labels_or_names_its_file(tmp_path):
    rng = random.Random(2)
    clean = "file,start,duration,label,Time Format\nr.wav,1.5,3,dog,decimal\nr.wav,1:02.25,70,cat,\n"
    pieces = [*',;\t\n "#:.-\\/(0', "9" * 400, "e99", "ms", "²", "٣", "NaN", ":00:00:00", " 0 Hz"]
    for _ in range(500):
        letters = list(clean[rng.choice([0, 38]) :])
        for _ in range(rng.randint(1, 5)):
            letters[rng.randrange(len(letters))] = rng.choice(pieces)
        path = saved(tmp_path, "".join(letters))
        try:
            labels = read_labels(path, Path("r.wav"))
        except StreamsceneError as error:
            assert str(error).startswith(f"{path}, line ")
        else:
            assert all(0 <= label.start_s <= label.end_s < float("inf") for label in labels)
