"""`train`: add a user's own effects to a model, and say how well each was learnt."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from streamscene.cli.teach import model_target
from streamscene.effects.model import COUNTER, Model, load_model
from streamscene.outputs.text import columns, figure_text
from streamscene.teaching.effects import OWN, Finding, teach
from streamscene.teaching.examples import examples_in

_HEADINGS = ("effect", "examples", "precision", "recall", "also fires on", "built-in effect on it")
_MAX_CONFUSIONS_SHOWN = 4
_MAX_MISSES_SHOWN = 5


def train(args: Namespace) -> None:
    target = model_target(args.output, args.model)
    base = load_model(args.model)
    model, findings = teach(base, examples_in(Path(args.folder)))
    model.save(target)
    notes = [note for finding in findings for note in _notes(finding, base)]
    notes.append(f"Wrote {target}; use it with --model {target}")
    sys.stdout.writelines(columns([_HEADINGS, *map(_row, findings)]))
    print("\nEach example was scored by a fit that had not heard it.")
    sys.stdout.writelines(columns([[note] for note in notes]))


def _row(finding: Finding) -> tuple[str, ...]:
    confused = ", ".join(f"{name} ({count})" for name, count in finding.confused.most_common(_MAX_CONFUSIONS_SHOWN))
    return (
        finding.effect,
        figure_text(finding.examples),
        figure_text(finding.precision),
        figure_text(finding.recall),
        confused or "-",
        finding.resembles or "-",
    )


def _notes(finding: Finding, base: Model) -> Iterator[str]:
    effect = finding.effect
    for where in finding.missed[:_MAX_MISSES_SHOWN]:
        yield f"{effect}: missed {where}"
    if finding.examples < 2:
        yield f"{effect}: one example cannot be checked; five or more work best"
    given_name = effect.removeprefix(OWN)
    if given_name in base.effects[: base.built_in]:
        yield f"{effect}: so named because {given_name} is built in"
    if effect.startswith(COUNTER):
        yield f"{effect}: such sounds no longer start a {effect.removeprefix(COUNTER)} event"
