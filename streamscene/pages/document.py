"""A page as one file that loads nothing else.

`common/` holds what both pages use, and each has a folder of its own with a `body.html`, a `style.css` and a `main.js`.
The scripts are plain modules. An import map carries them, by names such as "common/timeline.js".
"""

import base64
import hashlib
from functools import cache
from pathlib import Path
from string import Template

import msgspec

_HERE = Path(__file__).parent


def document(page: str, data: object = None) -> str:
    """`data` goes in as JSON, and the scripts write it only as text."""
    # A "<" in a label could end the script element.
    data_json = msgspec.json.encode(data).decode().replace("<", "\\u003c")
    import_map = _import_map(page)
    return Template(_read("common/frame.html")).substitute(
        page=page,
        nonce=hashlib.sha256((import_map + data_json).encode()).hexdigest(),  # no label can hold its own digest
        style=_read("common/style.css") + _read(f"{page}/style.css"),
        body=_read(f"{page}/body.html"),
        import_map=import_map,
        data=data_json,
    )


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


@cache
def _import_map(page: str) -> str:
    imports = {
        f"{folder}/{script.name}": "data:text/javascript;base64," + base64.b64encode(script.read_bytes()).decode()
        for folder in ("common", page)
        for script in sorted((_HERE / folder).glob("*.js"))
    }
    return msgspec.json.encode({"imports": imports}).decode()
