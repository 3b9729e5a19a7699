"""The speed table. Ratios come from this one run, in CPU time on one core unless a row says otherwise.

python -m benchmarks.speed [ROW...]      rows: wav recipe codecs clips push live jobs start memory growth idle
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from benchmarks import COMMAND, SHARED, WORK, composed, live, row

RATE = 16_000
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float


def cost(*command: object, repeats: int = 3, cores: int = 1) -> Cost:
    """The least of a few runs. A small launcher measures it, since a child's peak memory starts at its parent's."""
    launcher = (
        "import os, resource, subprocess, sys, time;"
        f"os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:{cores}]); began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, time.perf_counter() - began, used.ru_maxrss / 1024)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", launcher, *map(str, command)]) for _ in range(repeats)]
    return Cost(*np.array([run.split() for run in runs], float).min(0).tolist())


@cache
def hour() -> np.ndarray:
    files = [*sorted((composed() / "radio").glob("*.wav"))[:4], *sorted((composed() / "film").glob("*.wav"))[:2]]
    return np.concatenate([soundfile.read(path, dtype="int16")[0] for path in files])[: 3600 * RATE]


def wav(seconds: int) -> Path:
    if not (path := WORK / f"{seconds}-s.wav").exists():
        soundfile.write(path, np.resize(hour(), seconds * RATE), RATE)
    return path


def clips(count: int) -> Path:
    if not (folder := WORK / f"{count}-clips").exists():
        folder.mkdir()
        for n in range(count):
            soundfile.write(folder / f"{n}.wav", hour()[n * 28_000 :][: 5 * RATE], RATE)
    return folder


@cache
def analyze(path: Path, jobs: int = 1, repeats: int = 3) -> Cost:
    return cost(*COMMAND, "analyze", path, "--jobs", jobs, "--format", "jsonl", repeats=repeats, cores=jobs)


def after_start(path: Path) -> float:
    return analyze(path).cpu_s - analyze(wav(1)).cpu_s


@cache
def yamnet() -> float:
    """CPU seconds for each second of audio."""
    command = [sys.executable, SHARED / "yardstick/peer.py", "--time", wav(3600)]
    return min(float(subprocess.check_output(command)) for _ in range(2)) / 3600


def wav_row() -> None:
    ours = after_start(wav(3600))
    row(
        "`analyze`, 1 h of WAV",
        "4x YAMNet",
        f"{3600 * yamnet() / ours:.1f}x ({ours:.2f} s against {3600 * yamnet():.2f} s)",
    )


def recipe_row() -> None:
    import librosa
    from hmmlearn.hmm import GMMHMM

    x = hour()[: 120 * RATE] / np.float32(32768)
    frames = librosa.feature.mfcc(y=x, sr=RATE, n_mfcc=13, n_fft=400, hop_length=160, n_mels=40).T
    hmms = [GMMHMM(5, 4, n_iter=1, random_state=n).fit(frames[n * 800 :][:2000]) for n in range(13)]
    began = time.process_time()
    for at in range(0, len(x) - RATE + 1, RATE // 2):
        window = librosa.feature.mfcc(y=x[at : at + RATE], sr=RATE, n_mfcc=13, n_fft=400, hop_length=160, n_mels=40).T
        max(hmm.score(window) for hmm in hmms)
    theirs = 30 * (time.process_time() - began)
    row("the same, against librosa and 13 of hmmlearn's mixture HMMs", "40x", f"{theirs / after_start(wav(3600)):.0f}x")


def codecs_row() -> None:
    for suffix, rate in (("mp3", 44100), ("m4a", 44100), ("opus", 48000)):
        if not (path := WORK / f"hour.{suffix}").exists():
            stereo = ["-af", "pan=stereo|c0=c0|c1=0.7*c0", "-ar", str(rate), "-b:a", "96k", "-compression_level", "7"]
            subprocess.run(["ffmpeg", "-nostdin", "-i", wav(3600), *stereo, path], check=True, **QUIET)
        decoding = cost("ffmpeg", "-nostdin", "-v", "error", "-i", path, "-ac", 1, "-ar", RATE, "-f", "null", "-").cpu_s
        ratio = after_start(path) / (decoding + after_start(wav(3600)))
        row(f"`analyze`, 1 h of {suffix}, against ffmpeg plus the WAV", "at most 1.3x", f"{ratio:.2f}x")


def clips_row() -> None:
    row("2,000 clips of 5 s", "2x YAMNet", f"{2000 * 4.5 * yamnet() / after_start(clips(2000)):.1f}x")


def push_row() -> None:
    from streamscene import Analyzer

    def once() -> float:
        analyzer, blocks = Analyzer(RATE), list(hour()[: 1200 * RATE].reshape(-1, 320))
        analyzer.push(hour()[:RATE])
        began = time.process_time()
        for block in blocks:
            analyzer.push(block)
        return time.process_time() - began

    row("`Analyzer.push`, 20 ms blocks", "1.5x YAMNet", f"{1200 * yamnet() / min(once() for _ in range(3)):.2f}x")


@cache
def listening(streams: int, *options: str) -> live.Load:
    with ExitStack() as stack:
        return live.load(stack, wav(3600), streams, *options)


def live_row() -> None:
    load, theirs = listening(200), 200 * yamnet()
    text = f"{load.lost_s:.0f} s lost; {load.cpu / theirs:.2f}x, or {load.all_cpu / theirs:.2f}x with decoding"
    row("`listen`, 200 streams, MQTT and history", "none lost, at most 0.5x YAMNet's CPU", text)


def jobs_row() -> None:
    if not (folder := WORK / "hours").exists():
        folder.mkdir()
        for n in range(20):
            os.link(wav(3600), folder / f"{n}.wav")
    one, two = (analyze(folder, jobs, 2).wall_s for jobs in (1, 2))
    row("`--jobs 2` on 20 h, by the clock", "1.8x", f"{one / two:.2f}x")


def start_row() -> None:
    bare = cost(sys.executable, "-c", "import numpy, av, onnxruntime", repeats=15).cpu_s
    ours = analyze(wav(5), 1, 15).cpu_s
    row("start to result on 5 s, against importing the libraries", "at most 1.5x", f"{ours / bare:.2f}x ({ours:.2f} s)")


def memory_row() -> None:
    one, many = listening(1).memory_mb, listening(200).memory_mb
    row("memory of `listen`", "200 MB, and 3 MB a stream", f"{one:.0f} MB, and {(many - one) / 199:.1f} MB")
    ratio = analyze(wav(36000), 1, 1).peak_mb / analyze(wav(60)).peak_mb
    row("memory of `analyze`, 10 h against 1 min", "at most 1.2x", f"{ratio:.2f}x")


def growth_row() -> None:
    from streamscene.categories.catalogue import Catalogue
    from streamscene.categories.table import cluster
    from streamscene.config import load_profile
    from streamscene.effects.model import load_model

    def recluster(count: int) -> float:
        rng, names, profile = np.random.default_rng(0), load_model().effects, load_profile("home")
        kinds = rng.dirichlet([0.05] * len(names), 12) * 10 + 0.02
        shares = (rng.dirichlet(kinds[n % 12]).tolist() for n in range(count))
        mixes = [{name: share for name, share in zip(names, own, strict=True) if share > 0.01} for own in shares]
        began = time.process_time()
        Catalogue("home", profile).adopt(mixes, [None] * count, cluster(mixes, profile))
        return time.process_time() - began

    hours = (analyze(wav(36000), 1, 1).cpu_s - analyze(wav(1)).cpu_s) / after_start(wav(3600))
    files, (few, many) = after_start(clips(2000)) / after_start(clips(200)), map(recluster, (1000, 10000))
    row("ten times the hours, files, scenes", "at most 11x", f"{hours:.1f}x, {files:.1f}x, {many / few:.1f}x")
    row("co-clustering 10,000 scenes", "under 2 s", f"{many:.2f} s")


def idle_row() -> None:
    row("`listen` with its source down", "does not spin", f"{listening(0).all_cpu:.2%} of a core")
    plain, drawn = listening(10), listening(10, "--format", "dashboard")
    row("the dashboard, against analysing its ten streams", "under 1x", f"{(drawn.cpu - plain.cpu) / plain.cpu:.2f}x")


if __name__ == "__main__":
    assert shutil.which("ffmpeg") and shutil.which("mosquitto"), "install ffmpeg and mosquitto"
    row("Work", "Target", "Measured")
    row("---", "---", "---")
    for name in sys.argv[1:] or __doc__.split("rows: ")[1].split():
        globals()[f"{name}_row"]()
