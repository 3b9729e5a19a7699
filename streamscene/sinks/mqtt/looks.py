"""How effects appear in Home Assistant."""

# Without `only`, these have their sensors enabled: what a home most often wants to be told of.
USEFUL_EFFECTS = ("smoke_alarm", "baby_cry", "dog", "glass_break", "doorbell", "door_knock", "speech")

_DEVICE_CLASSES = {"smoke_alarm": "smoke", "washing_machine": "running", "vacuum": "running"}
_ICONS = {  # of Material Design Icons
    "alarm": "alarm-light",
    "applause": "hand-clap",
    "baby_cry": "baby-face-outline",
    "beep": "bell-outline",
    "birds": "bird",
    "car_crash": "car-emergency",
    "car_horn": "bugle",
    "car_racing": "car-sports",
    "cat": "cat",
    "chainsaw": "saw-blade",
    "cheer": "party-popper",
    "church_bells": "church",
    "clock_tick": "clock-outline",
    "cough": "emoticon-sick-outline",
    "crickets": "bug",
    "dishes": "silverware-fork-knife",
    "dog": "dog",
    "door_creak": "door-open",
    "door_knock": "door",
    "doorbell": "doorbell",
    "engine": "engine",
    "explosion": "bomb",
    "fire": "fire",
    "fireworks": "firework",
    "footsteps": "shoe-print",
    "frying": "stove",
    "glass_break": "glass-fragile",
    "gunshot": "pistol",
    "helicopter": "helicopter",
    "laughter": "emoticon-lol-outline",
    "music": "music",
    "noise": "waveform",
    "phone_ring": "phone-ring",
    "plane": "airplane",
    "rain": "weather-pouring",
    "rooster": "bird",
    "scream": "account-alert",
    "sea_waves": "waves",
    "silence": "volume-off",
    "siren": "ambulance",
    "smoke_alarm": "smoke-detector-variant",
    "sneeze": "emoticon-sick-outline",
    "snoring": "sleep",
    "speech": "account-voice",
    "thunder": "weather-lightning",
    "toilet_flush": "toilet",
    "traffic": "car-multiple",
    "train": "train",
    "typing": "keyboard",
    "vacuum": "vacuum",
    "washing_machine": "washing-machine",
    "water": "water",
    "wind": "weather-windy",
}


def title(effect: str) -> str:
    return effect.replace("_", " ").capitalize()


def icon(effect: str) -> str:
    return "mdi:" + _ICONS.get(effect, "ear-hearing")


def device_class(effect: str) -> str:
    return _DEVICE_CLASSES.get(effect, "sound")
