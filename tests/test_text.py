import random

import pytest

from streamscene.text import decoded

PHRASE = "Björn Müller - Café é Déjà Vu Þú L’été – “x” €5 ÄÖÜ ¿Qué? Mø dog 12.5 Straße São Niño À"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_few_words_are_enough(encoding):
    rng = random.Random(1)
    for _ in range(100):
        text = " ".join(rng.choices(PHRASE.split(), k=rng.randint(0, 6)))
        assert decoded(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16-le", "utf-16-be"])
def test_text_without_a_mark(encoding):
    assert decoded("Björn Müller - Café".encode(encoding)) == "Björn Müller - Café"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_at_the_end_of_a_long_file(encoding):
    text = "1\t2\tdog\n" * 40_000 + "café"
    assert decoded(text.encode(encoding)) == text


def test_any_bytes_give_text():
    rng = random.Random(2)
    for _ in range(200):
        data = rng.choice([b"", b"\xff\xfe", b"\xef\xbb\xbf"]) + rng.randbytes(rng.randrange(40))
        assert len(decoded(data)) <= len(data)
