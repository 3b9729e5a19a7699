from streamscene.effects.model import load_model
from streamscene.scenes.edges import CUE_EFFECTS


def test_the_cues_are_the_models_first_effects():
    assert load_model().effects[: len(CUE_EFFECTS)] == CUE_EFFECTS
