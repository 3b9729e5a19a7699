"""Which effects are parents of, rivals of or hidden by which."""

from collections.abc import Sequence

from streamscene.effects.habits import Habit
from streamscene.features import Floats

_NEARLY_ONE = 1 - 1e-6


def odds_of(confidence: float) -> float:
    confidence = min(confidence, _NEARLY_ONE)
    return confidence / (1 - confidence)


class Kinship:
    """The effects' habits, with effects by number."""

    def __init__(self, effects: Sequence[str], habits: Sequence[Habit], usual_thresholds: Floats) -> None:
        number = {effect: n for n, effect in enumerate(effects)}
        self.effects = effects
        self.habits = habits
        self.parents = {n: number[habit.parent] for n, habit in enumerate(habits) if habit.parent}
        self.hidden_by = [[number[other] for other in habit.hidden_by] for habit in habits]
        self.rivals = [frozenset(number[other] for other in habit.rivals) for habit in habits]
        # A rival is judged by the model's threshold, so that what a user sets for one effect changes no other.
        self.usual_thresholds = usual_thresholds
        self._usual_odds = [odds_of(threshold) for threshold in usual_thresholds.tolist()]

    def raised(self, threshold: float, effect: int, heard: dict[int, float]) -> float:
        """The confidence at which an effect is as far over its threshold as its best rival is over its own."""
        lead = max(odds_of(heard[rival]) / self._usual_odds[rival] for rival in self.rivals[effect] if rival in heard)
        if lead <= 1:
            return threshold
        odds = odds_of(threshold) * lead
        return odds / (1 + odds)
