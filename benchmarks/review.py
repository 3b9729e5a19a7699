"""How the review page's questions grow with the history: each one's time on a year, over its time on a month.

python -m benchmarks.review [DAYS]
"""

import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import numpy as np

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.config import load_config, load_profile
from streamscene.control.switchboard import Switchboard
from streamscene.effects.thresholds import model_for
from streamscene.history.database import History
from streamscene.makeup import by_effects
from streamscene.sinks.review.answers import Answers
from streamscene.sinks.review.links import Links
from streamscene.timeline.spans import Span

STREAM = "hall"
MONTH_DAYS = 30
SCENES_A_DAY, EVENTS_A_DAY = 200, 2000
EFFECTS = ["speech"] * 6 + ["music", "dog", "door_knock", "footsteps", "cat", "birds"]
MIXES = [{"noise": 0.9}, {"speech": 0.7, "music": 0.2}, {"music": 0.9}, {"birds": 0.6, "wind": 0.3}]


def fill(folder: str, last_day: date, days: int) -> None:
    rng = np.random.default_rng(0)
    categories = [
        KnownCategory(id, " + ".join(mix), by_effects(mix), scenes=50 * days) for id, mix in enumerate(MIXES, 1)
    ]
    end_unix = datetime.combine(last_day + timedelta(1), datetime.min.time(), UTC).timestamp()
    with closing(History(folder)) as history, history.transaction():
        history.save(Catalogue("home", load_profile("home"), categories, len(categories) + 1))
        for midnight in np.arange(end_unix - days * 86400, end_unix, 86400).tolist():
            edges = [midnight, *sorted(rng.uniform(midnight, midnight + 86400, SCENES_A_DAY - 1)), midnight + 86400]
            for start, end in zip(edges, edges[1:], strict=False):
                id = int(rng.integers(len(MIXES))) + 1
                history.put(Span(STREAM, "scene", start, end, "", category=id, effects=MIXES[id - 1]), "home")
            for start in sorted(rng.uniform(midnight, midnight + 86400, EVENTS_A_DAY)):
                effect = EFFECTS[rng.integers(len(EFFECTS))]
                history.put(Span(STREAM, "effect", start, start + rng.exponential(5), effect, 0.8), "home")


def times_s(days: int) -> dict[str, float]:
    today = date(2027, 1, 31)
    first_day = today - timedelta(days - 1)
    with tempfile.TemporaryDirectory() as folder:
        fill(folder, today, days)
        config = load_config(streams=[{"source": "x", "name": STREAM}], data_dir=folder, timezone="UTC")
        answers = Answers(Switchboard(config, model_for(config), folder), Links(folder))
        (stream,) = config.streams
        questions = {
            "today": lambda: answers.day(stream, today),
            "the first day": lambda: answers.day(stream, first_day),
            "counts": lambda: answers.counts(stream, today),
            "the first counts": lambda: answers.counts(stream, first_day + timedelta(13)),
            "categories": lambda: answers.categories("home"),
        }
        best = dict.fromkeys(questions, np.inf)
        for _ in range(3):
            for name, question in questions.items():
                began = time.perf_counter()
                question()
                best[name] = min(best[name], time.perf_counter() - began)
    return best


if __name__ == "__main__":
    days = int(sys.argv[1]) if len(sys.argv) > 1 else 365
    short, long = times_s(min(days, MONTH_DAYS)), times_s(days)
    for name in long:
        print(f"{name:18} {long[name] / short[name]:5.2f} times as long on {days} days ({long[name] * 1000:.0f} ms)")
