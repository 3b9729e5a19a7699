"""`train`, `fit-scenes` and `evaluate`."""

import json
import math
import sys
import zipfile
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from streamscene.audio.folders import recordings
from streamscene.cli import complain
from streamscene.cli.settings import settings
from streamscene.effects.model import COUNTER, DEFAULT_MODEL, load_model
from streamscene.errors import InputError, StreamsceneError
from streamscene.events import Effect
from streamscene.offline.categorise import categorise
from streamscene.offline.results import Job, analyze_file
from streamscene.outputs.text import columns
from streamscene.teaching import measures
from streamscene.teaching.effects import OWN, teach
from streamscene.teaching.examples import effect_name, examples_in
from streamscene.teaching.scenes import fit_projection
from streamscene.timeline.sheets import labels_of


def _target(output: str) -> Path:
    path = Path(output)
    if path.exists() and not (zipfile.is_zipfile(path) and not path.samefile(DEFAULT_MODEL) and load_model(path)):
        raise StreamsceneError(f"{path}: it is there already, and not a model of yours; give -o another name")
    return path


def _cell(value: float | None) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:.2f}" if isinstance(value, float) else str(value)


def _all_recordings(inputs: list[str]) -> list[Path]:
    paths, problems = recordings(inputs)
    for problem in problems:
        raise InputError(problem)
    return list(map(Path, paths))


def train(args: Namespace) -> None:
    target, base = _target(args.output), load_model(args.model)
    model, findings = teach(base, examples_in(Path(args.folder)))
    model.save(target)
    rows, notes = [("effect", "examples", "precision", "recall", "also fires on", "built-in effect on it")], []
    for found in findings:
        confused = ", ".join(f"{name} ({count})" for name, count in found.confused.most_common(4))
        figures = map(_cell, (found.examples, found.precision, found.recall))
        rows.append((found.effect, *figures, confused or "-", found.resembles or "-"))  # type: ignore[arg-type]
        notes += [f"{found.effect}: missed {where}" for where in found.missed[:5]]
        notes += [f"{found.effect}: one example cannot be checked; five or more work best"] * (found.examples < 2)
        if found.effect.removeprefix(OWN) in base.effects[: base.built_in]:
            notes.append(f"{found.effect}: so named because {found.effect.removeprefix(OWN)} is built in")
        if found.effect.startswith(COUNTER):
            notes.append(f"{found.effect}: such sounds no longer start a {found.effect.removeprefix(COUNTER)} event")
    sys.stdout.writelines([*columns(rows), "\nEach example was scored by a fit that had not heard it.\n"])
    sys.stdout.writelines(columns([[note] for note in [*notes, f"Wrote {target}; use it with --model {target}"]]))


def fit_scenes(args: Namespace) -> None:
    target, config = _target(args.output), settings(args)
    fit_projection(load_model(config.model), config, _all_recordings(args.inputs)).save(target)
    print(f"Wrote {target}; use it with --model {target} --profile {config.profile}")


def evaluate(args: Namespace) -> None:
    config, paths = settings(args), _all_recordings(args.inputs)
    job = Job(load_model(config.model), config)
    truths = [(labels_of(path, "effects"), labels_of(path, "scenes")) for path in paths]
    for path, truth in zip(paths, truths, strict=True):
        if truth == (None, None):
            raise StreamsceneError(
                f"{path}: no labels; put them beside it as {path.stem}.txt or {path.stem}.scenes.txt"
            )
    results = [analyze_file(job, str(path)) for path in paths]
    for problem in filter(None, (result.error for result in results)):
        raise InputError(problem)
    categorise(results, config)
    named = {effect_name(label.text) for labels, _ in truths for label in labels or ()}
    effects: dict[str, Counter[str]] = defaultdict(Counter)
    boundaries, shared, hours = Counter[str](), Counter[tuple[str, int | None]](), 0.0
    for result, (labels, scenes) in zip(results, truths, strict=True):
        hours += result.scenes[-1].end_s / 3600 * (labels is not None)
        for effect in sorted(named & set(job.model.effects)) if labels is not None else ():
            said = [(e.start_s, e.end_s) for e in result.events if isinstance(e, Effect) and e.effect == effect]
            true = [label[:2] for label in labels or () if effect_name(label.text) == effect]
            effects[effect].update(measures.effect_counts(said, true))
        # Labels that serve as effects too are scenes only if they follow one another, with no pause.
        if scenes and (scenes != labels or _end_to_end([label[:2] for label in scenes], result.scenes[-1].end_s)):
            boundaries.update(measures.boundary_counts(result.scenes, scenes, args.slack))
            shared.update(measures.shared_seconds(result.scenes, scenes))
    if strange := sorted(named - set(job.model.effects)):
        complain(f"not effects of this model, so not scored as such: {', '.join(strange[:20])}")
    if not effects and not shared:
        raise StreamsceneError("no label names an effect or marks a scene; see `streamscene effects` for the names")
    figures: dict[str, Any] = {"effects": {name: _effect_figures(counts, hours) for name, counts in effects.items()}}
    if shared:
        figures["boundaries"] = measures.rates(boundaries["hits"], boundaries["said"], boundaries["true"])
        figures["categories"] = measures.agreement(shared)
    sys.stdout.writelines([json.dumps(figures) + "\n"] if args.format == "json" else _tables(figures))


def _end_to_end(stretches: list[measures.Stretch], length_s: float) -> bool:
    return len(stretches) > 1 and 0.9 < sum(end_s - start_s for start_s, end_s in stretches) / length_s < 1.05


def _effect_figures(counts: Counter[str], hours: float) -> dict[str, float | None]:
    return {
        "events": counts["true"],
        **measures.rates(counts["hits"], counts["said"], counts["true"]),
        "false_per_hour": (counts["said"] - counts["hits"]) / hours,
        "time_f1": measures.rates(counts["hit_s"], counts["said_s"], counts["true_s"])["f1"],
    }


def _tables(figures: dict[str, Any]) -> Iterator[str]:
    if effects := figures["effects"]:
        header = ["effect", *next(iter(effects.values()))]
        yield from columns([header, *([name, *map(_cell, own.values())] for name, own in effects.items())])
    for part in ("boundaries", "categories"):
        if part in figures:
            yield f"{part}: {', '.join(f'{name} {_cell(value)}' for name, value in figures[part].items())}\n"
