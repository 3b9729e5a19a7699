"""Settings, checked once at the edge. docs/configuration.md describes every key."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from streamscene.errors import StreamsceneError, unknown
from streamscene.label_formats import LabelFormat
from streamscene.text import decoded

PROFILES = Path(__file__).with_name("profiles")
MAX_TEXT_BYTES = 2**24
SHIPPED_MODELS = ("default", "open")
MAX_STREAMS = 1000

Positive = Annotated[float, Meta(gt=0, le=1e9)]
Weight = Annotated[float, Meta(ge=0, le=1e9)]
FromOne = Annotated[int, Meta(ge=1)]
Threshold = Annotated[float, Meta(gt=0, le=1)]
TopicPrefix = Annotated[str, Meta(pattern=r"^[\w\-]+(/[\w\-]+)*$")]


class Table(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A TOML table."""


class Profile(Table, frozen=True, kw_only=True):
    """What counts as a change of scene, and as a category."""

    projection: str
    move_cost: Weight
    delay_s: Annotated[float, Meta(ge=4, le=86400)]
    min_scene_s: Annotated[float, Meta(ge=0.5, le=600)]
    dimensions: Annotated[int, Meta(ge=2, le=256)] = 16
    hindsight_s: Annotated[float, Meta(ge=0, le=600)] = 0.0
    least_threshold: Threshold = 0.01
    activity: Weight = 0.0
    silence_depth_db: Positive | None = None
    features: Literal["encoder", "spectral"] = "encoder"
    search: Literal["means", "states"] = "means"
    closeness_cost: Weight = 0.0
    shares: Literal["all", "winner"] = "all"
    rule: Literal["distinct", "bic", "xmeans"] = "distinct"
    textures: bool = False
    least_gain: Threshold = 0.1
    distinct_bits: Threshold = 0.25
    minor_bits: Threshold = 0.3
    other_weight: Weight = 1.0
    weights: dict[str, Weight] = {}

    def weight_of(self, effect: str) -> float:
        return self.weights.get(effect, self.other_weight)


class Analysis(Table, frozen=True, kw_only=True):
    """How one stream is analysed. At the top of a file these are every stream's defaults."""

    profile: str = "home"
    scene_length: Annotated[float, Meta(ge=0.01, le=100)] = 1.0
    thresholds: dict[str, Threshold] = {}
    only: tuple[str, ...] = ()  # empty is all that are on
    ignore: tuple[str, ...] = ()
    enable: tuple[str, ...] = ()
    mute: dict[str, tuple[str, ...]] = {}  # category name: effects
    never_mute: tuple[str, ...] = ()  # effects that the command to mute alerts lets through
    own_categories: bool = False
    hours: str | tuple[str, ...] = ()  # in which a live stream listens; empty is always
    dead_air_db: Annotated[float, Meta(ge=-120, le=0)] = -50.0
    dead_air_s: Weight = 0.0  # 0 is off
    loudness: bool = False
    watch: str | None = None  # a folder of clips to look for
    track: FromOne | str | None = None  # or a language; without it, the one that a player would choose
    channel: FromOne | None = None  # without it, all


class Login(Table, frozen=True, kw_only=True):
    """What it takes to be let in at an address."""

    username: str | None = None
    password_env: str | None = None
    ca_file: str | None = None


class Stream(Analysis, frozen=True, kw_only=True):
    source: str
    name: str = ""
    username: str | None = None
    password_env: str | None = None
    ca_file: str | None = None
    raw: Annotated[str, Meta(pattern=r"^\d{4,6}(:\d{1,2})?$")] | None = None  # RATE[:CHANNELS] of headerless input

    def __repr__(self) -> str:
        return f"Stream({self.name!r})"  # the source may hold a password


class Mqtt(Login, frozen=True, kw_only=True):
    url: str
    prefix: TopicPrefix = "streamscene"
    instance: Annotated[str, Meta(pattern=r"^[a-zA-Z0-9_\-]*$")] = ""
    commands: bool = True
    discovery: bool = True
    discovery_prefix: TopicPrefix = "homeassistant"


class Webhook(Login, frozen=True, kw_only=True):
    url: str
    events: tuple[str, ...] = (
        "effect_start",
        "clip",
        "status",
        "dead_air",
        "fault_start",
        "fault",
        "match_start",
        "match",
    )
    effects: tuple[str, ...] = ()  # empty is all


class Metrics(Table, frozen=True, kw_only=True):
    port: Annotated[int, Meta(ge=1, le=65535)] = 9477
    host: str = "127.0.0.1"


class Web(Table, frozen=True, kw_only=True):
    port: Annotated[int, Meta(ge=1, le=65535)] = 8477
    host: Annotated[str, Meta(pattern=r"^[a-zA-Z0-9_.:\-]+$")] = "127.0.0.1"
    url: Annotated[str, Meta(pattern=r"^https?://[^\s@?#/][^\s@?#]*$")] | None = None  # by which others reach it
    username: str | None = None
    password_env: str | None = None


class Clips(Table, frozen=True, kw_only=True):
    folder: str
    effects: tuple[str, ...] = ()  # empty is all but speech, music, noise and silence
    pre_roll_s: Annotated[float, Meta(ge=0, le=30)] = 3.0
    max_s: Annotated[float, Meta(ge=1, le=120)] = 20.0
    max_mb: Positive = 500.0
    skip_speech: bool = False


class Record(Table, frozen=True, kw_only=True):
    folder: str
    max_mb: Positive = 10_000.0


class Logs(Table, frozen=True, kw_only=True):
    folder: str
    formats: tuple[LabelFormat, ...] = (LabelFormat.CSV,)
    rotate: Literal["hour", "day"] = "hour"


class Config(Analysis, frozen=True, kw_only=True):
    streams: Annotated[tuple[Stream, ...], Meta(max_length=MAX_STREAMS)] = ()
    model: str | None = None
    data_dir: str | None = None
    retention_days: Positive | None = None  # without it, each stream keeps the retention that it last had
    timezone: str | None = None
    mqtt: Mqtt | None = None
    webhook: Webhook | None = None
    metrics: Metrics | None = None
    web: Web | None = None
    clips: Clips | None = None
    record: Record | None = None
    logs: Logs | None = None


_INNER_TABLES: dict[str, type[Table]] = {
    "streams": Stream,
    "mqtt": Mqtt,
    "webhook": Webhook,
    "metrics": Metrics,
    "web": Web,
    "clips": Clips,
    "record": Record,
    "logs": Logs,
}
_PATH_KEYS = ("watch", "model", "data_dir", "folder", "ca_file")
_ADDED_LISTS = ("ignore", "enable", "never_mute")

# msgspec's messages, without the `$.` that begins each place.
_UNKNOWN_KEY = re.compile(r"Object contains unknown field `(?P<key>.*?)`(?: - at `(?P<place>(?P<table>\w+).*)`)?")
_MISSING_KEY = re.compile(r"Object missing required field `(?P<key>\w+)` - at `(?P<place>.*)`")


def read_text(path: Path) -> str:
    """A file that a person typed, in any usual encoding and with any line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise StreamsceneError(f"{path}: {error.strerror}; check the path") from None
    if len(data) > MAX_TEXT_BYTES:
        raise StreamsceneError(f"{path}: larger than the {MAX_TEXT_BYTES // 2**20} MB that a text file may be")
    text = decoded(data)
    if "\0" in text:
        raise StreamsceneError(f"{path}: not text; save it again as plain text or CSV, with the encoding UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "text goes in straight quotes, and a path with backslashes in single ones"
        raise StreamsceneError(f"{path}: not valid TOML: {error}; {hint}") from None


def checked[T: Table](table: type[T], values: Mapping[str, Any], where: str = "settings") -> T:
    try:
        return msgspec.convert(values, table)
    except msgspec.ValidationError as error:
        raise StreamsceneError(_explained(error, table, where)) from None


def _explained(error: msgspec.ValidationError, table: type[Table], where: str) -> str:
    """msgspec's complaint, with the way out where one is known."""
    problem = str(error).replace("`$.", "`")
    if stray := _UNKNOWN_KEY.match(problem):
        if stray["place"]:
            where = f"{where} in {stray['place']}"
            table = _INNER_TABLES.get(stray["table"], table)
        return f"{where}: {unknown('key', stray['key'], table.__struct_fields__)}"
    if missing := _MISSING_KEY.match(problem):
        return f"{where}: {missing['place']} needs a `{missing['key']}`; set it in the file, or by its option"
    if "thresholds[" in problem:
        return f"{where}: {problem}; a threshold is a number above 0 and up to 1, as in dog = 0.8"
    return f"{where}: {problem}"


def _is_profile_file(name: str) -> bool:
    return name.lower().endswith(".toml")


def _is_path(key: str, value: object) -> bool:
    if not isinstance(value, str):
        return False
    if key == "profile":
        return _is_profile_file(value)
    if key == "model" and value in SHIPPED_MODELS:
        return False
    return key in _PATH_KEYS


def _anchored(table: Any, folder: Path) -> Any:
    """The table with its paths taken from the file's folder, not from wherever a service happens to start."""
    if isinstance(table, list):
        return [_anchored(item, folder) for item in table]
    if not isinstance(table, dict):
        return table  # for `checked` to refuse
    anchored = dict(table)
    for key, value in table.items():
        if _is_path(key, value):
            anchored[key] = str(folder / Path(value).expanduser())
        elif key in _INNER_TABLES:
            anchored[key] = _anchored(value, folder)
    return anchored


def load_config(path: str | Path | None = None, **overrides: Any) -> Config:
    """A file's settings under those given by name, with each stream's completed from the top level's."""
    in_file = {}
    where = "settings"
    if path:
        in_file = _anchored(_read_toml(Path(path)), Path(path).parent)
        where = str(path)
        checked(Config, in_file, where)  # layering relies on the values' types
    given = {key: value for key, value in overrides.items() if value is not None}
    given |= {key: str(value) for key, value in given.items() if isinstance(value, Path)}
    values = _layered(in_file, given)
    defaults = {key: values[key] for key in Analysis.__struct_fields__ if key in values}
    values["streams"] = [_layered(defaults, stream) for stream in values.get("streams", [])]
    return checked(Config, values, where)


def _layered(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    """Tables and lists of effects add to those below; the rest replace them. What `upper` asks for is not ignored."""
    values = {**lower, **upper}
    for key in lower.keys() & upper.keys():
        if isinstance(lower[key], dict):
            values[key] = {**lower[key], **upper[key]}
        elif key in _ADDED_LISTS:
            values[key] = [*lower[key], *upper[key]]
    if "ignore" in lower:
        asked_for = [*upper.get("enable", ()), *upper.get("only", ())]
        values["ignore"] = [effect for effect in values["ignore"] if effect not in asked_for]
    return values


def catalogue_name(stream: Stream) -> str:
    """Streams share the categories of their profile, unless they keep their own."""
    return stream.name if stream.own_categories else stream.profile


def profile_path(name: str) -> Path:
    """The file of a shipped profile by its name, or of any by its path."""
    return Path(name) if _is_profile_file(name) else PROFILES / f"{name}.toml"


_profiles: dict[str, Profile] = {}  # those that have been read, by name


def forget_profiles() -> Callable[[], None]:
    """Have each profile read again when it is next asked for. Gives a call that brings the old ones back."""
    earlier = dict(_profiles)
    _profiles.clear()
    return lambda: _profiles.update(earlier)


def load_profile(name: str) -> Profile:
    """A shipped profile by its name, or any by the path of its .toml file."""
    return _profiles.get(name) or _profiles.setdefault(name, _read_profile(name))


def _read_profile(name: str) -> Profile:
    path = profile_path(name)
    if _is_profile_file(name):
        return checked(Profile, _read_toml(path), name)
    if not path.is_file():
        raise unknown("profile", name, (file.stem for file in PROFILES.glob("*.toml")))
    return checked(Profile, tomllib.loads(path.read_text(encoding="utf-8")), str(path))
