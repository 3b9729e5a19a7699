"""How well clips and repeats are found.

python -m benchmarks.airings [ROW...] [--folds 4] [--clips 200]      rows: found false radio repeats clips hours

`clips` and `hours` compare CPU times, on one core.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soundfile

from benchmarks import COMMAND, SHARED, WORK, events, row
from benchmarks.speed import cost
from benchmarks.station import CHAINS, RATE, Airing, aired, corpus, excerpt, hour_on_air, load, through, unlabelled
from streamscene.airings.clips import clip_of
from streamscene.airings.index import Index
from streamscene.airings.matcher import Matcher
from streamscene.events import Match, MatchStart
from streamscene.features import HOP_S, HOP_SAMPLES

SLACK_S = 0.2
REPEAT_SLACK_S = 0.5
LIBRARY = 1000
KINDS = (("music", 1), ("speech", 1), ("music", 3), ("music", 10), ("speech", 5))


def heard(index: Index, samples: np.ndarray) -> tuple[list[Match], list[float]]:
    """The matches, and how long after its start each was announced."""
    matcher = Matcher(index, "", 0.0)
    count = len(samples) // HOP_SAMPLES
    decided = matcher.push(samples[: count * HOP_SAMPLES].reshape(count, HOP_SAMPLES))
    decided += [(count, event) for event in matcher.finish(samples[count * HOP_SAMPLES :], len(samples) / RATE)]
    delays_s = [(hop + 1) * HOP_S - event.start_s for hop, event in decided if isinstance(event, MatchStart)]
    return [event for _, event in decided if isinstance(event, Match)], delays_s


def cut_from(
    label: str, seconds: float, count: int, folds: Sequence[int], rng: np.random.Generator
) -> list[np.ndarray]:
    """Speech comes from every other speaker. The rest talk between and over the clips."""
    recordings = speakers(folds, 0) if label == "speech" else [music.samples for music in corpus(label, tuple(folds))]
    long_enough = [samples for samples in recordings if len(samples) >= seconds * RATE]
    return [excerpt(long_enough[n % len(long_enough)], seconds, rng) for n in range(count)]


def speakers(folds: Sequence[int], half: int) -> list[np.ndarray]:
    recordings = corpus("speech", tuple(folds))
    groups = sorted({recording.group for recording in recordings})[half::2]
    return [recording.samples for recording in recordings if recording.group in groups]


def is_right(airing: Airing, matches: Sequence[Match]) -> bool:
    """One match, no more, that starts in time and is whole or a part as the airing is."""
    own = [m for m in matches if m.clip == airing.name and m.start_s < airing.end_s and m.end_s > airing.start_s]
    return len(own) == 1 and abs(own[0].start_s - airing.start_s) <= SLACK_S and own[0].partial == airing.partial


def other_sounds(count: int) -> Iterator[np.ndarray]:
    """Sound that is in none of the broadcasts, in clips of 10 s."""
    waiting = np.zeros(0, np.float32)
    sounds = unlabelled()
    for _ in range(count):
        while len(waiting) < 10 * RATE:
            waiting = np.concatenate([waiting, next(sounds)])
        yield waiting[: 10 * RATE]
        waiting = waiting[10 * RATE :]


def found_rows(args: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    talk = np.concatenate(speakers(args.folds, 1))
    others = [clip_of(f"other {n}", sound) for n, sound in enumerate(other_sounds(args.library - args.clips // 2))]
    row("Clips", *CHAINS, "under a voice", "under a voice, equalised, compressed, MP3", "95% announced within")
    for label, seconds, part_s in [*((*kind, 0) for kind in KINDS), ("music", 10, 4)]:
        count = args.clips if seconds == 1 else args.clips // 2
        clips = {str(n): clip for n, clip in enumerate(cut_from(label, seconds, count, args.folds, rng))}
        index = Index([*(clip_of(name, clip) for name, clip in clips.items()), *others])
        clean, covered = [], []
        for name, clip in clips.items():
            if part_s:
                clip = clip[rng.choice([0, 3 * RATE, len(clip) - part_s * RATE]) :][: part_s * RATE]
            between = ("", excerpt(talk, rng.uniform(1, 2) + part_s, rng))
            clean += [between, (name, clip)]
            covered += [between, (name, clip + excerpt(talk, len(clip) / RATE, rng))]
        samples, airings = aired([*clean, between])
        under_voice, _ = aired([*covered, between])
        versions = [*(through(chain, samples) for chain in CHAINS), under_voice]
        versions.append(through("equalised, compressed, MP3", under_voice))
        shares, delays_s = [], []
        for version in versions:
            matches, own_delays_s = heard(index, version)
            shares.append(np.mean([is_right(airing._replace(partial=part_s > 0), matches) for airing in airings]))
            delays_s += own_delays_s
        what = f"{count} of {label}, {seconds} s" + (f", of which {part_s} s air" if part_s else "")
        row(what, *(f"{share:.1%}" for share in shares), f"{np.percentile(delays_s, 95):.1f} s")


def false_row(args: argparse.Namespace) -> None:
    rng = np.random.default_rng(1)
    clips = [clip for kind in KINDS for clip in cut_from(*kind, args.library // len(KINDS), args.folds, rng)]
    index = Index([clip_of(str(n), clip) for n, clip in enumerate(clips)])
    false, hours = 0, 0.0
    for samples in unlabelled():
        false += len(heard(index, samples)[0])
        hours += len(samples) / RATE / 3600
        if hours >= args.hours:
            break
    row(f"false matches of {len(clips)} clips", f"{false} in {hours:.1f} h")


def repeat_scores(airings: Sequence[Airing], repeats: Sequence[dict]) -> tuple[int, int]:
    """How many airings have a repeat with their edges and their sound's usual item, and how many repeats have none."""
    items = {}
    for airing in airings:
        for repeat in repeats:
            if max(abs(repeat["start_s"] - airing.start_s), abs(repeat["end_s"] - airing.end_s)) <= REPEAT_SLACK_S:
                items[airing] = repeat["item"]
    counts = Counter((airing.name, item) for airing, item in items.items())
    right = sum(max(n for (own, _), n in counts.items() if own == name) for name in {name for name, _ in counts})
    return right, len(repeats) - right


def repeats_in(*paths: Path) -> list[dict]:
    return [event for event in events(*paths, "--repeats") if event["type"] == "repeat"]


def radio_row(args: argparse.Namespace) -> None:
    path = SHARED / "field/radio/talk-station.opus"
    marks = [line.split() for line in path.with_suffix(".repeats.tsv").read_text().splitlines()]
    airings = [Airing(name, float(start), float(end)) for start, end, name in marks]
    samples = load(path)
    clips = {name: samples[round(start_s * RATE) : round(end_s * RATE)] for name, start_s, end_s, _ in airings}
    matches, _ = heard(Index([clip_of(name, clip) for name, clip in clips.items()]), samples)
    right = sum(is_right(airing, matches) for airing in airings)
    row("`find` on real radio", f"{right} of {len(airings)}", f"{len(matches) - right} others")
    again = [airing for airing in airings if sum(other.name == airing.name for other in airings) > 1]
    row("`--repeats` on real radio", f"{repeat_scores(again, repeats_in(path))[0]} of {len(again)}")
    row("`--repeats` on six whole songs", f"{len(repeats_in(SHARED / 'field/songs'))} repeats")


def repeats_rows(args: argparse.Namespace) -> None:
    """Twelve items air five times each, in breaks of three, between stretches of talk that air once."""
    rng = np.random.default_rng(2)
    tunes = list({music.group: music.samples for music in corpus("music", tuple(args.folds))}.values())
    voices = sorted(speakers(args.folds, 0), key=len, reverse=True)
    sounds = [*sorted(tunes, key=len, reverse=True)[:8], *voices[:4]]
    items = [excerpt(sound, min((2, 3, 5, 10, 15)[n % 5], len(sound) / RATE), rng) for n, sound in enumerate(sounds)]
    talk = iter(np.array_split(np.concatenate(speakers(args.folds, 1)), 21))
    pieces = [("", next(talk))]
    for _ in range(5):
        for own in rng.permutation(len(items)).reshape(-1, 3):
            pieces += [*((f"item {n}", items[n]) for n in own), ("", next(talk))]
    samples, airings = aired(pieces)
    for chain in CHAINS:
        with tempfile.TemporaryDirectory() as folder:
            soundfile.write(path := Path(folder, "station.wav"), through(chain, samples), RATE)
            right, others = repeat_scores(airings, repeats_in(path))
        row(f"`--repeats`, {chain}", f"{right} of {len(airings)}", f"{others} others")


def hours_on_air(count: int) -> list[Path]:
    """A file for each hour, made once."""
    paths = [WORK / f"on-air/{n}.wav" for n in range(count)]
    for n, path in enumerate(paths):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, hour_on_air(n), RATE)
    return paths


def cpu_s(*args: object) -> float:
    return cost(*COMMAND, *args, "--jobs", 1, "--format", "jsonl", repeats=2).cpu_s


def clips_rows(args: argparse.Namespace) -> None:
    (hour,) = hours_on_air(1)
    soundfile.write(second := WORK / "one-second.wav", np.zeros(RATE), RATE)
    plain_s = cpu_s("analyze", hour) - cpu_s("analyze", second)
    row("`analyze`, an hour", f"{plain_s:.2f} s")
    for count in (10, args.library):
        if not (folder := WORK / f"{count}-watched").exists():
            folder.mkdir()
            for n, sound in enumerate(other_sounds(count)):
                soundfile.write(folder / f"{n}.wav", sound, RATE)
        start_s = cpu_s("analyze", second, "--watch", folder)
        watching_s = cpu_s("analyze", hour, "--watch", folder) - start_s
        row(f"with {count} watched clips of 10 s", f"{watching_s / plain_s:.2f}x", f"and {start_s:.2f} s to start")


def hours_row(args: argparse.Namespace) -> None:
    hours = hours_on_air(10)
    one, ten = (cost(*COMMAND, "analyze", *own, "--repeats", "--jobs", 1, repeats=1) for own in (hours[:1], hours))
    row("`--repeats`, an hour", f"{one.cpu_s:.1f} s", f"{one.peak_mb:.0f} MB")
    row("ten hours", f"{ten.cpu_s / one.cpu_s:.1f}x", f"{ten.peak_mb:.0f} MB")


ROWS = {
    "found": found_rows,
    "false": false_row,
    "radio": radio_row,
    "repeats": repeats_rows,
    "clips": clips_rows,
    "hours": hours_row,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    parser.add_argument("--folds", type=int, nargs="+", default=[4])
    parser.add_argument("--clips", type=int, default=200, help="that air, of 1 s; of the longer kinds half as many")
    parser.add_argument("--library", type=int, default=LIBRARY, help="clips that are watched")
    parser.add_argument("--hours", type=float, default=11, help="searched for false matches")
    arguments = parser.parse_args()
    for name in arguments.rows:
        ROWS[name](arguments)
