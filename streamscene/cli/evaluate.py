"""`evaluate`: score a model and settings against a user's own labels."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from streamscene.cli import complain
from streamscene.cli.settings import settings
from streamscene.cli.teach import all_recordings
from streamscene.config import Config
from streamscene.effects.model import Model
from streamscene.effects.taught import effect_name
from streamscene.effects.thresholds import model_for, with_classes_on
from streamscene.errors import InputError, StreamsceneError
from streamscene.events import Effect, Scene
from streamscene.offline.categorise import categorise
from streamscene.offline.results import Job, analyze_file
from streamscene.outputs.text import columns, figure_text
from streamscene.teaching import measures
from streamscene.timeline.periods import HOUR_S
from streamscene.timeline.sheets import Label, labels_of, refuse_late_labels

_MAX_NAMES_SHOWN = 20
_MIN_COVER = 0.9  # of a recording, by labels that follow one another
_MAX_COVER = 1.05  # beyond this they overlap

Figures = Mapping[str, float | None]


class _Truth(NamedTuple):
    """A recording's labels. None is no file, where an empty list says that there is nothing to find."""

    effects: list[Label] | None
    scenes: list[Label] | None


class _Recording(NamedTuple):
    """What was labelled in a recording, and what we made of it."""

    truth: _Truth
    effects: list[Effect]
    scenes: Sequence[Scene]

    @property
    def length_s(self) -> float:
        return self.scenes[-1].end_s


def evaluate(args: Namespace) -> None:
    config = settings(args)
    paths = all_recordings(args.inputs)
    truths = [_truth_of(path) for path in paths]  # first, so that bad labels are refused before the long work
    named = {effect_name(label.text) for truth in truths for label in truth.effects or []}
    config = with_classes_on(config, named)
    model = model_for(config)
    recordings = _analysed(paths, truths, model, config)
    if strange := sorted(named.difference(model.effects)):
        complain(f"not effects of this model, so not scored as such: {', '.join(strange[:_MAX_NAMES_SHOWN])}")
    effects = {effect: _effect_figures(effect, recordings) for effect in sorted(named.intersection(model.effects))}
    scenes = _scene_figures(recordings, args.slack)
    if not effects and not scenes:
        raise StreamsceneError("no label names an effect or marks a scene; see `streamscene effects` for the names")
    if args.format == "json":
        print(json.dumps({"effects": effects, **scenes}))
    else:
        sys.stdout.writelines(_tables(effects, scenes))


def _truth_of(path: Path) -> _Truth:
    truth = _Truth(effects=labels_of(path, "effects"), scenes=labels_of(path, "scenes"))
    if truth.effects is None and truth.scenes is None:
        raise StreamsceneError(f"{path}: no labels; put them beside it as {path.stem}.txt or {path.stem}.scenes.txt")
    return truth


def _analysed(paths: Sequence[Path], truths: Sequence[_Truth], model: Model, config: Config) -> list[_Recording]:
    job = Job(model, config)
    results = [analyze_file(job, str(path)) for path in paths]
    for result in results:
        if result.error:
            raise InputError(result.error)
    for truth, result in zip(truths, results, strict=True):
        refuse_late_labels([*(truth.effects or []), *(truth.scenes or [])], result.stream, result.scenes[-1].end_s)
    categorise(results, config)
    return [
        _Recording(
            truth, [event for event in result.events if isinstance(event, Effect) and not event.muted], result.scenes
        )
        for truth, result in zip(truths, results, strict=True)
    ]


def _effect_figures(effect: str, recordings: Sequence[_Recording]) -> Figures:
    counts = Counter[str]()
    hours = 0.0
    for recording in recordings:
        labels = recording.truth.effects
        if labels is None:
            continue
        said = [(event.start_s, event.end_s) for event in recording.effects if event.effect == effect]
        true = [(label.start_s, label.end_s) for label in labels if effect_name(label.text) == effect]
        counts.update(measures.effect_counts(said, true))
        hours += recording.length_s / HOUR_S
    return {
        "events": counts["true"],
        **measures.rates(counts["hits"], counts["said"], counts["true"]),
        "false_per_hour": (counts["said"] - counts["hits"]) / hours,
        "time_f1": measures.rates(counts["hit_s"], counts["said_s"], counts["true_s"])["f1"],
    }


def _scene_labels(recording: _Recording) -> list[Label]:
    """Labels that serve as effects too are scenes only if they follow one another, with no pause."""
    labels = recording.truth.scenes or []
    if labels != recording.truth.effects:
        return labels
    labelled_s = sum(label.end_s - label.start_s for label in labels)
    if len(labels) > 1 and _MIN_COVER < labelled_s / recording.length_s < _MAX_COVER:
        return labels
    return []


def _scene_figures(recordings: Sequence[_Recording], slack_s: float) -> dict[str, Figures]:
    """The figures for "boundaries" and for "categories", if any scenes are labelled."""
    counts = Counter[str]()
    shared = Counter[measures.Pairing]()
    for recording in recordings:
        if labels := _scene_labels(recording):
            counts.update(measures.boundary_counts(recording.scenes, labels, slack_s))
            shared.update(measures.shared_seconds(recording.scenes, labels))
    if not shared:
        return {}
    return {
        "boundaries": measures.rates(counts["hits"], counts["said"], counts["true"]),
        "categories": measures.agreement(shared),
    }


def _tables(effects: Mapping[str, Figures], scenes: Mapping[str, Figures]) -> Iterator[str]:
    if effects:
        any_figures = next(iter(effects.values()))
        rows = [[effect, *map(figure_text, figures.values())] for effect, figures in effects.items()]
        yield from columns([["effect", *any_figures.keys()], *rows])
    for part, figures in scenes.items():
        listed = ", ".join(f"{name} {figure_text(value)}" for name, value in figures.items())
        yield f"{part}: {listed}\n"
