from streamscene.events import Effect, EffectStart
from streamscene.makeup import DescribedScene, Makeup
from streamscene.scenes.describing import Reports


def test_an_event_that_only_spills_into_a_scene_is_not_reported_there():
    events = [
        EffectStart("a", "siren", 0, 1),
        Effect("a", "siren", 0, 11, 1),
        EffectStart("a", "dog", 10.2, 1),
        Effect("a", "dog", 10.2, 10.6, 1),
        EffectStart("a", "water", 12, 1),
        EffectStart("a", "music", 29.5, 1),
        DescribedScene("a", 10, 30, {}, 20, makeup=Makeup({}, {})),
    ]
    assert Reports(live=True).noted(events)[-1].makeup.reported.keys() == {"dog", "water"}
