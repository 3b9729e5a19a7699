"""How long `mute` holds back a real alert after what was taken for the TV, and how many of the TV's own it holds.

python -m benchmarks.muting
"""

import numpy as np
import soundfile

from benchmarks import SHARED, row
from streamscene.categories.catalogue import Catalogue
from streamscene.categories.labeller import Labeller
from streamscene.config import load_config, load_profile
from streamscene.effects.thresholds import model_for
from streamscene.events import Context, EffectStart
from streamscene.features import HOP_S, HOP_SAMPLES, Floats
from streamscene.pipeline import Pipeline
from tests.sounds import RATE, clips, real, room

EFFECTS = ("baby_cry", "dog", "siren")
TRIALS = 12  # for each effect and case
LEVEL = 0.03
NAMED_AT_S = 25
ALERT_AT_S = 45
END_S = 66


def talk(trial: int) -> Floats:
    """A radio station's talk, or one speaker after another."""
    if trial % 2:
        path = SHARED / "field/radio/talk-station.opus"
        rate = soundfile.info(path).samplerate
        samples = soundfile.read(path, END_S * rate, start=trial * 40 * rate, dtype="float32")[0][:: rate // RATE]
        return samples * np.float32(LEVEL / samples.std())
    count = len(clips("speech"))
    return np.concatenate([real("speech", level=LEVEL, n=(trial * 16 + n) % count) for n in range(16)])[: END_S * RATE]


def delay_s(samples: Floats, effect: str) -> float | None:
    """From when the effect was first muted until it was announced. None if it was never muted."""
    settings = load_config()
    pipeline = Pipeline(model_for(settings), settings, "a", live=True)
    catalogue, labeller = Catalogue("home", load_profile("home")), Labeller({"TV": [effect]})
    muted_at_s = None
    for n, hop in enumerate(samples.reshape(-1, 1, HOP_SAMPLES)):
        now_s = (n + 1) * HOP_S
        for event in pipeline.push(hop):
            if isinstance(event, Context) and now_s >= NAMED_AT_S and not catalogue.named("TV"):
                labeller.settle(event, catalogue.known[catalogue.pin("TV", [event.makeup]).ids[0]], catalogue)
            for told in labeller.label(event, catalogue):
                if isinstance(told, EffectStart) and told.effect == effect and now_s > ALERT_AT_S:
                    if not told.muted:
                        return None if muted_at_s is None else now_s - muted_at_s
                    muted_at_s = muted_at_s or now_s
    return None if muted_at_s is None else np.inf


def case(name: str, seconds: float, level: float, talk_goes_on: bool) -> None:
    delays = []
    for effect in EFFECTS:
        for trial in range(TRIALS):
            start_s = ALERT_AT_S + trial % 6 * HOP_S
            before = talk(trial) if talk_goes_on else talk(trial)[: round(start_s * RATE)]
            samples = room(END_S, (0, before), (start_s, real(effect, seconds, level, n=trial)))
            if (delay := delay_s(samples, effect)) is not None:
                delays.append(delay)
    announced = [delay for delay in delays if np.isfinite(delay)] or [np.nan]
    row(name, len(delays), int(np.isfinite(delays).sum()), f"{np.median(announced):.1f} s", f"{max(announced):.1f} s")


if __name__ == "__main__":
    row("The sound", "Muted at first", "Announced after all", "Median delay", "Longest")
    case("15 s, once the talk has stopped", 15, 2 * LEVEL, talk_goes_on=False)
    case("4 s, once the talk has stopped", 4, 2 * LEVEL, talk_goes_on=False)
    case("15 s, over the talk", 15, 2 * LEVEL, talk_goes_on=True)
    case("3 s, within the talk, as in a programme", 3, LEVEL, talk_goes_on=True)
