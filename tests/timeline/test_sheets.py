import pytest

from streamscene.errors import StreamsceneError
from streamscene.timeline.sheets import Label, of_kind, read_labels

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
    ],
)
def test_doubtful_labels_are_refused(tmp_path, text, cause):
    with pytest.raises(StreamsceneError, match=cause):
        read_labels(saved(tmp_path, text))


def test_our_own_label_files_split_into_scenes_and_effects(tmp_path):
    labels = read_labels(saved(tmp_path, "0\t9\tscene: TV\n1\t2\tdog\n3\t4\tgap: lost\n5\t6\tdead air\n"))
    assert [[label.text for label in of_kind(labels, kind)] for kind in ("scenes", "effects")] == [["TV"], ["dog"]]
