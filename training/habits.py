"""Each effect's durations and kin. They were chosen on fold 3 and on the field recordings."""

from collections.abc import Sequence

from streamscene.effects.habits import Habit
from training.vocabulary import EFFECTS

# How many sure windows an effect needs. Those not named here, the alerts among them, start on one window.
EVIDENCE = {
    "speech": 1.5, "music": 3, "laughter": 1.5, "beep": 1, "phone_ring": 1.5, "applause": 2, "cheer": 3,
    "helicopter": 4, "plane": 4, "car_racing": 3, "snoring": 1.5, "footsteps": 2, "typing": 2, "clock_tick": 4,
    "water": 2, "toilet_flush": 3, "frying": 5, "vacuum": 5, "washing_machine": 6, "rain": 5, "thunder": 2, "wind": 5,
    "sea_waves": 5, "fire": 5, "birds": 1, "crickets": 4, "traffic": 3, "engine": 5, "train": 6, "chainsaw": 3,
    "church_bells": 3, "door_creak": 1, "rooster": 1,
}  # fmt: skip
SHORT_SOUNDS_SUSTAIN = 0.5  # nothing else keeps one that hovers at its threshold from going on and off
STEADY_FROM_EVIDENCE = 4
STEADY_PAUSE_S = 10.0  # so that steady rain is one event
PAUSES_S = {"speech": 2.0, "music": 2.0, "noise": 2.0, "traffic": STEADY_PAUSE_S, "water": 6.0}
PARENTS = {"smoke_alarm": "alarm", "rooster": "birds"}

# Within each of these, every effect is the rival of every other.
LOOK_ALIKES = [
    ["water", "toilet_flush", "rain", "frying", "applause", "sea_waves", "fire", "washing_machine", "vacuum"],
    ["traffic", "train", "wind", "plane", "helicopter", "sea_waves", "rain", "vacuum", "washing_machine", "car_racing"],
    ["beep", "phone_ring", "doorbell", "church_bells"],
    ["typing", "clock_tick", "footsteps", "fire"],
    ["cat", "baby_cry"],
    ["siren", "car_horn"],
    ["gunshot", "explosion"],
]
# These give way to the others, which do not give way to them. No alert gives way to a lesser sound.
GIVES_WAY_TO = {
    "cheer": ["traffic", "train", "wind", "sea_waves", "rain", "water", "vacuum"],
    "engine": ["traffic", "train", "plane", "helicopter", "car_racing", "chainsaw", "vacuum", "washing_machine"],
    "thunder": ["wind", "traffic", "train", "plane", "explosion"],
    "train": ["water"],
    "crickets": ["water", "smoke_alarm", "alarm"],
    "laughter": ["baby_cry"],
    "scream": ["baby_cry", "cheer"],
    "beep": ["alarm", "smoke_alarm", "birds"],
    "phone_ring": ["alarm", "smoke_alarm"],
    "fireworks": ["gunshot", "explosion"],
    "door_creak": ["baby_cry", "cat"],
}
HIDDEN_BY = {
    "beep": ["smoke_alarm", "alarm", "doorbell", "phone_ring"],
    "phone_ring": ["smoke_alarm", "alarm"],
    "doorbell": ["smoke_alarm"],
    "laughter": ["baby_cry"],
    "scream": ["baby_cry"],
}


def _rivals(effect: str) -> Sequence[str]:
    equals = {other for group in LOOK_ALIKES if effect in group for other in group}
    return sorted((equals - {effect}) | set(GIVES_WAY_TO.get(effect, [])))


def _pause_s(effect: str) -> float:
    if effect in PAUSES_S:
        return PAUSES_S[effect]
    return STEADY_PAUSE_S if EVIDENCE.get(effect, 0) >= STEADY_FROM_EVIDENCE else Habit().pause_s


def habits() -> dict[str, Habit]:
    found = {"silence": Habit(pause_s=0.0, lead_s=0.0, trail_s=0.0)}  # it needs both hops of a window
    for effect in EFFECTS:
        margins = {"lead_s": 0.25, "trail_s": 1.25} if effect == "music" else {}  # the encoder holds on to music
        found[effect] = Habit(
            evidence=EVIDENCE.get(effect, 0.0),
            sustain=Habit().sustain if effect in (*EVIDENCE, "noise") else SHORT_SOUNDS_SUSTAIN,
            pause_s=_pause_s(effect),
            parent=PARENTS.get(effect),
            rivals=tuple(_rivals(effect)),
            hidden_by=tuple(HIDDEN_BY.get(effect, [])),
            **margins,
        )
    return found
