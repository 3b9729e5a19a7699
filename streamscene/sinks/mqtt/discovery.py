"""What Home Assistant is told, so that each stream appears there as a device with sensors."""

import re
import zlib
from collections.abc import Mapping

import msgspec

from streamscene import __version__


def discovery_topic(discovery_prefix: str, root: str) -> str:
    return f"{discovery_prefix}/device/{_identifier(root)}/config"


def discovery_payload(*, stream: str, root: str, process_topic: str, effect_leaves: Mapping[str, str]) -> bytes:
    """The device whose topics lie under `root`. `effect_leaves` gives each effect's topic below that."""
    components = {}
    for leaf, entity in _entities(root, effect_leaves).items():
        topic = f"{root}/{leaf}"
        components[_identifier(leaf)] = entity | {"unique_id": _identifier(topic), "state_topic": topic}
    return msgspec.json.encode(
        {
            "device": {"identifiers": [_identifier(root)], "name": stream, "model": "streamscene"},
            "origin": {"name": "streamscene", "sw_version": __version__},
            "availability": [{"topic": process_topic}, {"topic": f"{root}/status"}],
            "availability_mode": "all",
            "components": components,
        }
    )


def _entities(root: str, effect_leaves: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Each sensor's description, by its topic below `root`."""
    entities = {}
    for effect, leaf in effect_leaves.items():
        entities[leaf] = _binary_sensor("sound", name=effect.replace("_", " ").capitalize())
    entities["activity"] = _binary_sensor("sound", name="Activity")
    entities["dead_air"] = _binary_sensor("problem", name="Dead air")
    entities["category"] = {"platform": "sensor", "name": "Context", "json_attributes_topic": f"{root}/scene"}
    entities["level"] = {
        "platform": "sensor",
        "name": "Level",
        "unit_of_measurement": "dBFS",
        "state_class": "measurement",
    }
    return entities


def _binary_sensor(device_class: str, name: str) -> dict[str, str]:
    return {"platform": "binary_sensor", "device_class": device_class, "name": name}


def _identifier(topic: str) -> str:
    """Letters, digits and underscores, different for each topic and the same after a restart."""
    safe = re.sub(r"[^a-zA-Z0-9]", "_", topic)
    return f"{safe}_{zlib.crc32(topic.encode()):08x}"
