import pytest

from streamscene.config import load_config
from streamscene.errors import StreamsceneError
from streamscene.timeline.sheets import Label, of_kind, read_labels
from tests.running import refused
from tests.sounds import ROOT

CLEAN = 'profile = "home"\nignore = ["wind"]\n[thresholds]\ndog = 0.8\n[[streams]]\nname = "café"\nsource = "mic"\n'
CLEAN += 'enable = ["wind"]\nthresholds = { cat = 0.2 }\n[[streams]]\nsource = "-"\n'
LABELS = [Label(1.5, 3.0, "dog"), Label(62.25, 70.0, "café door")]


def saved(tmp_path, text, name="file.txt"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


def test_streams_inherit_and_override(tmp_path):
    first, second = load_config(saved(tmp_path, CLEAN)).streams
    assert (first.thresholds, first.ignore) == ({"dog": 0.8, "cat": 0.2}, ())
    assert (second.thresholds, second.ignore) == ({"dog": 0.8}, ("wind",))


@pytest.mark.parametrize("text", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r\r").strip()])
def test_settings_read_alike_however_they_were_saved(tmp_path, text):
    assert load_config(saved(tmp_path, text)) == load_config(saved(tmp_path, CLEAN))


@pytest.mark.parametrize(
    "text, cause",
    [
        ('profil = "home"', "did you mean 'profile'"),
        ('[[streams]]\nsource = "mic"\nnmae = "x"', "did you mean 'name'"),
        ('[mqtt]\nurl = "x"\nusernme = "x"', "did you mean 'username'"),
        ("[thresholds]\ndog = 80", "<= 1"),
        ("[thresholds]\ndogg = 0.5", "did you mean 'dog'"),
        ('profile = "flim"', "did you mean 'film'"),
        ('timezone = "Europe/Pariss"', "Europe/Paris'"),
        ("profile = “home”", "straight quotes"),
        ("a = " + "[" * 5000, "not valid TOML"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_settings_name_their_cause(tmp_path, text, cause):
    assert cause in refused("listen", "-", "--config", saved(tmp_path, text))


def test_the_shipped_examples_are_valid():
    assert [len(load_config(path).streams) for path in sorted((ROOT / "configs").glob("*.example.toml"))] == [2, 2]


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
        ("1\t2\ta\n#REF!\t4\tb", "#REF!"),
        ("5\t2\ta", "before it starts"),
        ("1,250;2,500;a", "thousands"),
    ],
)
def test_doubtful_labels_are_refused(tmp_path, text, cause):
    with pytest.raises(StreamsceneError, match=cause):
        read_labels(saved(tmp_path, text))


def test_our_own_label_files_split_into_scenes_and_effects(tmp_path):
    labels = read_labels(saved(tmp_path, "0\t9\tscene: TV\n1\t2\tdog\n3\t4\tgap: lost\n5\t6\tdead air\n"))
    assert [[label.text for label in of_kind(labels, kind)] for kind in ("scenes", "effects")] == [["TV"], ["dog"]]
