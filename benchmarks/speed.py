"""The speed table. Ratios come from this one run, in CPU time on one core unless a row says otherwise.

python -m benchmarks.speed [ROW...]

rows: formats stations cameras many wav recipe clips push features jobs start memory growth idle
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
from tests.servers import free_port

RATE = 16_000
STEREO = "-af pan=stereo|c0=c0|c1=0.7*c0"
MP3 = f"{STEREO} -ar 44100 -b:a 128k -compression_level 7"
FORMATS = {  # what, a file's name and FFmpeg's options
    "44.1 kHz stereo MP3": ("stereo.mp3", MP3),
    "44.1 kHz stereo AAC": ("stereo.m4a", f"{STEREO} -ar 44100 -b:a 128k -aac_coder fast"),
    "48 kHz stereo WAV": ("stereo.wav", f"{STEREO} -ar 48000"),
}
CAMERAS = {
    "G.711": ("camera.mka", "-af aresample=8000,asetnsamples=320 -c:a pcm_mulaw"),  # packets of 40 ms
    "AAC": ("camera.m4a", "-c:a aac -b:a 32k"),
}
STATIONS = 40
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
def encoded(name: str, seconds: int, options: str) -> Path:
    if not (path := WORK / f"{seconds}-s-{name}").exists():
        subprocess.run(["ffmpeg", "-nostdin", "-i", wav(seconds), *options.split(), path], check=True, **QUIET)
    return path


@cache
def analyze(path: Path, jobs: int = 1, repeats: int = 3, options: str = "") -> Cost:
    return cost(
        *COMMAND, "analyze", path, "--jobs", jobs, "--format", "jsonl", *options.split(), repeats=repeats, cores=jobs
    )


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


def formats_row() -> None:
    for what, (name, options) in FORMATS.items():
        path = encoded(name, 3600, options)
        decoding = cost("ffmpeg", "-nostdin", "-v", "error", "-i", path, "-ac", 1, "-ar", RATE, "-f", "null", "-").cpu_s
        theirs, ours = decoding + 3600 * yamnet(), analyze(path).cpu_s
        row(f"`analyze`, 1 h of {what}", "3x the peer", f"{theirs / ours:.1f}x ({ours:.1f} s against {theirs:.1f} s)")


def features_row() -> None:
    from streamscene.effects.model import load_model

    every_class = f"--enable {','.join(load_model().classes)}"
    for what, options in (("`--loudness`", "--loudness"), ("`--repeats`", "--repeats"), ("521 classes", every_class)):
        small, large = (encoded("stereo.mp3", seconds, MP3) for seconds in (10, 3600))
        short, long = (analyze(path, options=options).cpu_s / analyze(path).cpu_s for path in (small, large))
        row(f"{what}, against plain `analyze` on 10 s and 1 h of MP3", "", f"{short:.1f}x, {long:.1f}x")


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

    row("`Analyzer.push`, 20 ms blocks", "2x YAMNet", f"{1200 * yamnet() / min(once() for _ in range(3)):.2f}x")


@cache
def listening(streams: int, *options: str) -> live.Load:
    """To 8 kHz WAV."""
    with ExitStack() as stack:
        path = encoded("8k.wav", 3600, "-ar 8000 -bitexact -map_metadata -1")
        return live.load(stack, live.stations(stack, path, 3600, streams), *options, all_heard=False)


def _against_peer(what: str, target: str, stack: ExitStack, sources: list[str]) -> live.Load:
    theirs = live.decoding(sources) + len(sources) * yamnet()
    ours = live.load(stack, sources)
    shares = f"{ours.cpu:.1%} of a core against {theirs:.1%}"
    row(f"`listen`, {len(sources)} {what}", f"{target} the peer", f"{theirs / ours.cpu:.1f}x ({shares})")
    return ours


def stations_row() -> None:
    path = encoded("stereo.mp3", 3600, MP3)
    yamnet()
    with ExitStack() as stack:
        ours = _against_peer("MP3 stations", "2.2x", stack, live.stations(stack, path, 3600, STATIONS))
    ratio = ours.cpu / STATIONS / (after_start(path) / 3600)
    row("the same, against `analyze` on the same audio", "at most 1.5x the cost", f"{ratio:.1f}x")


def cameras_row() -> None:
    yamnet()
    for what, (name, options) in CAMERAS.items():
        with ExitStack() as stack:
            sources = live.cameras(stack, encoded(name, 600, options), STATIONS)
            _against_peer(f"{what} cameras over RTSP", "2.5x", stack, sources)


def many_row() -> None:
    for count in (200, 300, 500):
        load = listening(count)
        text = f"{load.lost_s:.0f} s lost, {load.behind_s:.0f} s behind, with {load.cpu:.0%} of a core"
        row(f"`listen`, {count} streams of 8 kHz", "no audio lost", text)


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
    surround = encoded("surround.flac", 300, "-ar 96000 -sample_fmt s32 -af pan=5.1|FL=c0|FR=c0|FC=c0|BL=c0|BR=c0")
    peaks = [f"{analyze(path).peak_mb:.0f} MB" for path in (encoded("stereo.mp3", 3600, MP3), surround)]
    row("memory of `analyze`: stereo MP3; 96 kHz 5.1 FLAC", "under 150 MB", "; ".join(peaks))
    row("memory of `analyze`, 10 h against 1 min", "at most 1.2x", f"{ratio:.2f}x")


def growth_row() -> None:
    from streamscene.categories.catalogue import Catalogue
    from streamscene.categories.table import cluster
    from streamscene.config import load_profile
    from tests.categories.mixes import mix, textured

    def recluster(count: int) -> float:
        rng, profile = np.random.default_rng(0), load_profile("home")
        mixes = [textured(n % 12, rng, mix(n % 5, rng)) for n in range(count)]
        began = time.process_time()
        Catalogue("home", profile).adopt(mixes, [None] * count, cluster(mixes, profile))
        return time.process_time() - began

    hours = (analyze(wav(36000), 1, 1).cpu_s - analyze(wav(1)).cpu_s) / after_start(wav(3600))
    files, (few, many) = after_start(clips(2000)) / after_start(clips(200)), map(recluster, (1000, 10000))
    row("ten times the hours, files, scenes", "at most 11x", f"{hours:.1f}x, {files:.1f}x, {many / few:.1f}x")
    row("co-clustering 10,000 scenes", "under 2 s", f"{many:.2f} s")


def idle_row() -> None:
    with ExitStack() as stack:
        refused = live.load(stack, [f"http://127.0.0.1:{free_port()}"], all_heard=False)
    row("`listen` with its source down", "does not spin", f"{refused.cpu:.2%} of a core")
    plain, drawn = listening(10), listening(10, "--format", "dashboard")
    row("the dashboard, against analysing its ten streams", "under 1x", f"{(drawn.cpu - plain.cpu) / plain.cpu:.2f}x")


if __name__ == "__main__":
    assert shutil.which("ffmpeg") and shutil.which("mosquitto"), "install ffmpeg and mosquitto"
    row("Work", "Target", "Measured")
    row("---", "---", "---")
    for name in sys.argv[1:] or __doc__.split("rows: ")[1].split():
        globals()[f"{name}_row"]()
