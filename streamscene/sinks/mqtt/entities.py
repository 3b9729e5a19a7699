"""The entities of a stream's device in Home Assistant."""

from collections.abc import Collection
from typing import Any

from streamscene.config import Stream
from streamscene.effects.model import Model
from streamscene.effects.showing import BACKDROP
from streamscene.effects.thresholds import switched_on
from streamscene.events import Controls, FaultKind
from streamscene.sinks.mqtt import leaves, looks

Entity = dict[str, Any]  # a component of a discovery payload
_THRESHOLD_STEP = 0.01


def sound_types(effects: Collection[str], settings: Stream) -> list[str]:
    """Those of a stream's effects that count as sounds heard. The backdrop does only if it was asked for."""
    return [effect for effect in effects if effect not in BACKDROP or effect in switched_on(settings)]


class Entities:
    """Each is keyed by the leaf that it is known by. A dozen are enabled, and those that the settings speak of."""

    def __init__(self, root: str, process_topic: str, settings: Stream, controls: Controls, model: Model) -> None:
        self._root = root
        self._settings = settings
        self._controls = controls
        self._asked_for = {*switched_on(settings), *model.effects[model.built_in :]}
        # A paused stream is offline, and must still have the switch that resumes it.
        self._while_running = {"availability": [{"topic": process_topic}]}

    def sensors(self) -> dict[str, Entity]:
        sensors = {leaves.effect(effect): self._effect(effect) for effect in self._controls.thresholds}
        sensors["activity"] = _entity("binary_sensor", "Activity", enabled=False, device_class="sound")
        sensors["dead_air"] = _entity(
            "binary_sensor", "Dead air", enabled=self._settings.dead_air_s > 0, device_class="problem"
        )
        is_station = self._settings.profile == "broadcast"
        for kind in FaultKind:
            name = kind.words.capitalize()
            sensors[leaves.fault(kind)] = _entity("binary_sensor", name, enabled=is_station, device_class="problem")
        if self._settings.loudness:
            sensors["loudness"] = _entity(
                "sensor", "Loudness", icon="mdi:volume-high", unit_of_measurement="LUFS", state_class="measurement"
            )
        sensors[leaves.CATEGORY] = _entity(
            "sensor", "Context", icon="mdi:shape-outline", json_attributes_topic=f"{self._root}/scene"
        )
        sensors["level"] = _entity(
            "sensor",
            "Level",
            enabled=False,
            icon="mdi:volume-high",
            unit_of_measurement="dBFS",
            state_class="measurement",
        )
        if self._settings.watch:
            sensors[leaves.AIRING] = _entity("sensor", "Airing", icon="mdi:radio")
        lasting = {
            leaves.LAST_SOUND: _entity(
                "sensor",
                "Last sound",
                icon="mdi:history",
                json_attributes_topic=f"{self._root}/{leaves.LAST_SOUND_EVENT}",
            )
        }
        types = sound_types(self._controls.thresholds, self._settings)
        lasting[leaves.SOUND] = _entity("event", "Sound", icon="mdi:ear-hearing", event_types=types)
        if self._controls.clips is not None:
            effects = list(self._controls.thresholds)
            lasting[leaves.CLIP] = _entity("event", "Clip", icon="mdi:file-music-outline", event_types=effects)
        sensors |= {leaf: entity | self._while_running for leaf, entity in lasting.items()}
        return {leaf: entity | {"state_topic": f"{self._root}/{leaf}"} for leaf, entity in sensors.items()}

    def controls(self) -> dict[str, Entity]:
        controls = {
            leaves.LISTENING: _entity("switch", "Listening", icon="mdi:microphone"),
            leaves.MUTE: _entity("switch", "Mute alerts", icon="mdi:bell-off-outline"),
            leaves.CATEGORY: _entity("text", "Scene name", enabled=False, icon="mdi:rename", entity_category="config"),
        }
        if self._controls.clips is not None:
            controls[leaves.CLIPS] = _entity("switch", "Clips", icon="mdi:record-rec")
        for effect in self._controls.thresholds:
            controls[leaves.threshold(effect)] = self._threshold(effect)
        return {leaves.setter(leaf): entity | self._settable(leaf) for leaf, entity in controls.items()}

    def _settable(self, leaf: str) -> Entity:
        topic = f"{self._root}/{leaf}"
        return {"state_topic": topic, "command_topic": leaves.setter(topic), **self._while_running}

    def _effect(self, effect: str) -> Entity:
        return _entity(
            "binary_sensor",
            looks.title(effect),
            enabled=effect in self._asked_for or effect in looks.USEFUL_EFFECTS,
            icon=looks.icon(effect),
            device_class=looks.device_class(effect),
        )

    def _threshold(self, effect: str) -> Entity:
        return _entity(
            "number",
            f"{looks.title(effect)} threshold",
            enabled=effect in self._settings.only or effect in self._settings.thresholds,
            icon="mdi:tune-vertical",
            entity_category="config",
            min=0,
            max=1,
            step=_THRESHOLD_STEP,
        )


def _entity(platform: str, name: str, *, enabled: bool = True, **options: object) -> Entity:
    return {"platform": platform, "name": name, "enabled_by_default": enabled, **options}
