"""Each paper's baselines beside our result, on fold 4, and the picture in docs/scenes.md.

python -m benchmarks.scenes

A baseline gets its best threshold or cost on the very set; our profiles run as they ship.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import composed, events, row, scored
from streamscene.config import PROFILES, Analysis, load_profile
from streamscene.effects.model import load_model
from streamscene.novelty import mahalanobis, novelty, peaks
from streamscene.offline.results import file_windows
from streamscene.scenes.projection import projected
from streamscene.scenes.tracker import segmenter_for
from streamscene.segmentation import exact_path, segment

SETS = {"radio": "broadcast", "home": "home", "film": "film"}


def features(path: Path, profile: str) -> tuple[np.ndarray, np.ndarray]:
    """Before and after LDA."""
    before = file_windows(load_model(), Analysis(profile=profile), path).features
    return before, projected(load_model(), load_profile(profile), before)


def varied(folder: Path, profile: str, *options: str, **changes: object) -> dict[str, float]:
    """The figures of a shipped profile with some keys changed."""
    lines = [
        line for line in (PROFILES / f"{profile}.toml").read_text().splitlines() if line.split(" =")[0] not in changes
    ]
    with tempfile.TemporaryDirectory() as work:
        Path(work, "p.toml").write_text("\n".join([*(f"{key} = {value!r}" for key, value in changes.items()), *lines]))
        return scored(folder, events(folder, "--profile", Path(work, "p.toml"), *options))


def boundaries(name: str) -> dict[str, float]:
    from score import answers, boundary_f1

    folder, profile = composed() / name, SETS[name]
    truth, spacing = answers(folder, "scenes"), round(2 * load_profile(profile).min_scene_s)
    spectral, learned = ({stem: features(folder / f"{stem}.wav", p) for stem in truth} for p in ("paper", profile))

    def f1(found: dict[str, list[int]]) -> float:
        scenes = {stem: [{"start_s": at / 2} for at in [0, *own]] for stem, own in found.items()}
        return boundary_f1(truth, scenes, 1 if name == "radio" else 3)

    def picked(streams: dict, curve: Callable[..., np.ndarray]) -> float:
        curves = {stem: curve(*pair) for stem, pair in streams.items()}
        heights = np.quantile(np.concatenate(list(curves.values())), 1 - np.geomspace(0.001, 0.3, 30))
        return max(f1({stem: peaks(c, height, spacing) for stem, c in curves.items()}) for height in heights)

    def published(scale: float) -> float:
        return f1(
            {stem: segment(pair[1], segmenter_for(load_profile("paper"), scale)) for stem, pair in spectral.items()}
        )

    return {
        "four features, Euclidean peaks": picked(spectral, lambda x, _: novelty(x)),
        "four features, Mahalanobis peaks": picked(spectral, lambda x, _: novelty(x, mahalanobis(x))),
        "four features, LDA peaks": picked(spectral, lambda _, a: novelty(a)),
        "four features, LDA and the published program": max(map(published, (0.25, 0.5, 1, 2, 4))),
        "the encoder, LDA peaks": picked(learned, lambda _, a: novelty(a)),
        "ours, with no bound on the delay": varied(folder, profile, delay_s=2000)["boundary_f1"],
        "ours": varied(folder, profile)["boundary_f1"],
    }


def picture(path: Path, seconds: int = 240) -> None:
    recording = composed() / "radio/radio-0.wav"
    a = features(recording, "broadcast")[1][: 2 * seconds].astype(float)
    true = [
        at
        for line in recording.with_suffix(".scenes.tsv").read_text().splitlines()
        if 0 < (at := float(line.split()[0])) < seconds
    ]
    ours = [e["start_s"] for e in events(recording, "--profile", "broadcast") if e["type"] == "scene"][1:]
    figure, (top, bottom) = plt.subplots(2, sharex=True, figsize=(9, 4.5), layout="constrained")
    top.plot(np.arange(len(a)) / 2, novelty(a), linewidth=0.8)
    bottom.plot(np.arange(len(a)) / 2, np.array(exact_path(a, 6, 1)[0]) / 2, label="the published program's path")
    bottom.plot(ours, np.zeros(len(ours)), "^", label="the broadcast profile's boundaries")
    for axes, label in ((top, "novelty after LDA"), (bottom, "state (s)")):
        axes.vlines(true, 0, 1, "grey", ":", transform=axes.get_xaxis_transform(), label="true boundaries")
        axes.set(ylabel=label, xlim=(0, seconds))
    bottom.set_xlabel("time (s)")
    bottom.legend()
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    columns = [boundaries(name) for name in SETS]
    row("Boundary F1", *SETS)
    for method in columns[0]:
        row(method, *(column[method] for column in columns))
    row("Categories of the 272 shots", "purity", "ARI", "categories")
    for method, profile, changes in [
        ("X-means, on the paper's table", "paper", {"rule": "xmeans"}),
        ("co-clustering as published", "paper", {}),
        ("our table, X-means", "film", {"rule": "xmeans"}),
        ("our table, Eq. 11", "film", {"rule": "bic"}),
        ("ours", "film", {}),
    ]:
        row(method, *varied(composed() / "shots", profile, "--scene-per-file", **changes).values())
    picture(Path("docs/path.png"))
