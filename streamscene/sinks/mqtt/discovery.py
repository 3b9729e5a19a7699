"""What Home Assistant is told, so that each stream appears there as a device, with the entities that it has now."""

import re
import zlib
from collections.abc import Mapping
from typing import Any

import msgspec

from streamscene import __version__
from streamscene.sinks.mqtt.entities import Entity


class Told(msgspec.Struct):
    """Of an entity that Home Assistant has been told of, what it takes to remove it."""

    platform: str
    state_topic: str = ""
    enabled_by_default: bool = True


class _ToldDevice(msgspec.Struct):
    components: dict[str, Told]


def discovery_topic(discovery_prefix: str, root: str) -> str:
    return f"{discovery_prefix}/device/{_identifier(root)}/config"


def device(*, stream: str, root: str, process_topic: str, entities: Mapping[str, Entity]) -> dict[str, Any]:
    """The discovery payload of the device whose topics lie under `root`. `entities` go by their leaves."""
    return {
        "device": {"identifiers": [_identifier(root)], "name": stream, "model": "streamscene"},
        "origin": {"name": "streamscene", "sw_version": __version__},
        "availability": [{"topic": process_topic}, {"topic": f"{root}/status"}],
        "availability_mode": "all",
        "components": {
            _identifier(leaf): entity | {"unique_id": _identifier(f"{root}/{leaf}")}
            for leaf, entity in entities.items()
        },
    }


def told_in(payload: bytes) -> dict[str, Told]:
    """The entities of a discovery payload, by their ids; none if it is something else."""
    try:
        return msgspec.json.decode(payload, type=_ToldDevice).components
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return {}


def outdated(told: Mapping[str, Told], present: Mapping[str, Entity]) -> dict[str, Told]:
    """The entities to remove: those that are gone, and those to be enabled, which only a new one can be."""
    return {
        id: entity
        for id, entity in told.items()
        if id not in present or (present[id]["enabled_by_default"] and not entity.enabled_by_default)
    }


def removing(payload: Mapping[str, Any], entities: Mapping[str, Told]) -> dict[str, Any]:
    """The payload that removes these entities, by giving only their platforms. Leaving them out would not."""
    removals = {id: {"platform": entity.platform} for id, entity in entities.items()}
    return {**payload, "components": payload["components"] | removals}


def _identifier(topic: str) -> str:
    """Letters, digits and underscores, different for each topic and the same after a restart."""
    safe = re.sub(r"[^a-zA-Z0-9]", "_", topic)
    return f"{safe}_{zlib.crc32(topic.encode()):08x}"
