import pytest

from streamscene.config import load_config
from tests.running import refused
from tests.sounds import ROOT

CLEAN = 'profile = "home"\nignore = ["wind"]\n[thresholds]\ndog = 0.8\n[[streams]]\nname = "café"\nsource = "mic"\n'
CLEAN += 'enable = ["wind"]\nthresholds = { cat = 0.2 }\n[[streams]]\nsource = "-"\n'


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


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_settings_read_alike_in_any_usual_encoding(tmp_path, encoding):
    assert load_config(saved(tmp_path, CLEAN.encode(encoding))) == load_config(saved(tmp_path, CLEAN))


@pytest.mark.parametrize(
    "text, cause",
    [
        ('profil = "home"', "did you mean 'profile'"),
        ('[[streams]]\nsource = "mic"\nnmae = "x"', "did you mean 'name'"),
        ('[mqtt]\nurl = "x"\nusernme = "x"', "did you mean 'username'"),
        ("[thresholds]\ndog = 80", "<= 1"),
        ("[thresholds]\ndogg = 0.5", "did you mean 'dog'"),
        ('profile = "flim"', "did you mean 'film'"),
        ('timezone = "Europe/Pariss"', "did you mean 'Europe/Paris'"),
        ("profile = “home”", "straight quotes"),
        ("a = " + "[" * 5000, "not valid TOML"),
        (b"PK\3\4\24\0\6\0\10\0\0\0!\0\xb5U0#\xf4\0\0\0L\2\0\0", "not text"),
        ('[logs]\nfolder = "x"\nformats = ["srt"]', "'srt' - at `logs.formats[0]`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_settings_name_their_cause(tmp_path, text, cause):
    assert cause in refused("listen", "-", "--config", saved(tmp_path, text))


def test_the_shipped_examples_are_valid():
    assert [len(load_config(path).streams) for path in sorted((ROOT / "configs").glob("*.example.toml"))] == [2, 2]
