"""Train the frame encoder on labels and on the teachers' opinions.

python -m training.train_encoder WORK/takes OUT.npz --folds 0 1 2 3 --minutes N [--start MODEL] [--open]

It uses a GPU if there is one. Without --start it begins from a narrowed copy of the teacher. OUT is written every
minute, and any model file serves as --start, so nothing that was learnt need be learnt again. A run that leaves
fold 3 out prints its mean average precision on that fold as it goes.
"""

import argparse
import copy
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor
from torch.nn import functional

from training import export
from training.batches import batch_of, batches, moved
from training.mixtures import HOPS, ODDS, Example, Library, Mixer
from training.network import Encoder
from training.recordings import TUNING_FOLD
from training.restore import restored
from training.teacher import Teacher
from training.vocabulary import EFFECTS

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# A processor without bfloat16 emulates it, at many times the cost of float32.
BFLOAT16 = DEVICE == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
CHECKED_MIXTURES = 3000
TEMPERATURE = 1.5
SURE = 0.98  # no target is higher, which keeps logits in a range that can be calibrated
WARM_UP_STEPS = 100
SAVE_EVERY_S = 60
_MASKED_LOGIT = -30.0


class Losses(NamedTuple):
    frames: Tensor
    peaks: Tensor
    classes: Tensor
    embedding: Tensor


def _embeddings(encoder: Encoder, batch: Example) -> Tensor:
    """The trunk's output (mixtures, hops, 512)."""
    with torch.autocast(batch.log_mel.device.type, torch.bfloat16, BFLOAT16):
        return encoder.trunk(batch.log_mel.flatten(0, 1)).float().unflatten(0, (-1, HOPS))


def _window_means(embeddings: Tensor) -> Tensor:
    return (embeddings[:, :-1] + embeddings[:, 1:]) / 2


def _peak_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Frames alone favour long sounds, so each effect's peak is judged too: where it sounds, and where it does not."""
    highest = targets.nan_to_num().amax(1)
    inside = (targets >= highest[:, None] / 2) | ((highest[:, None] < 0.05) & ~targets.isnan())
    peak = logits.masked_fill(~inside, _MASKED_LOGIT).amax(1)
    return functional.binary_cross_entropy_with_logits(peak, SURE * highest, 1 + highest, reduction="sum")


def class_weights(class_logits: np.ndarray) -> Tensor:
    """Less for the classes that are everywhere, or speech and music would take what the rare ones need."""
    frequency = (torch.tensor(class_logits[::20]).float() / TEMPERATURE).sigmoid().mean(0)
    return (frequency.median() / frequency).sqrt().clamp(0.3, 1.5)


def losses(encoder: Encoder, teacher: Teacher, batch: Example, by_class: Tensor) -> Losses:
    embeddings = _embeddings(encoder, batch)
    as_teacher = encoder.to_teacher(_window_means(embeddings))
    logits = encoder.frames(embeddings, batch.log_mel.float(), batch.levels_db.float())
    known, truth = ~batch.targets.isnan(), batch.targets.nan_to_num()
    frames = functional.binary_cross_entropy_with_logits(logits, SURE * truth, known * (1 + truth), reduction="sum")

    heard = ~batch.class_logits[:, :, 0].isnan()
    soft = (batch.class_logits[heard] / TEMPERATURE).sigmoid()
    ours = teacher.class_logits(as_teacher[heard]) / TEMPERATURE
    classes = functional.binary_cross_entropy_with_logits(ours, soft, by_class, reduction="sum")
    classes = classes - functional.binary_cross_entropy(soft, soft, by_class, reduction="sum")
    distance = (as_teacher - batch.embeddings).square().mean(2) * batch.alone
    peaks = _peak_loss(logits, batch.targets)
    return Losses(frames / logits[..., 0].numel(), peaks / len(logits), classes / len(soft), distance.mean())


@torch.no_grad()
def precisions(encoder: Encoder, held_out: Sequence[Example]) -> dict[str, float]:
    """The average precision of each effect's peak logit in a mixture."""
    logits = [encoder.frames(_embeddings(encoder, one), one.log_mel.float(), one.levels_db.float()) for one in held_out]
    peaks = torch.cat(logits).amax(1).cpu().numpy()
    targets = torch.cat([one.targets for one in held_out]).cpu().numpy()
    present, absent = (targets > 0.95).any(axis=1), (targets < 0.05).all(axis=1)
    known = present | absent
    return {
        effect: average_precision_score(present[known[:, n], n], peaks[known[:, n], n])
        for n, effect in enumerate(EFFECTS)
        if present[:, n].any()
    }


def _print_precision(encoder: Encoder, held_out: Sequence[Example]) -> None:
    each = precisions(encoder, held_out)
    favoured = [precision for effect, precision in each.items() if effect in ODDS]
    print(f"fold 3: mAP {np.mean(list(each.values())):.4f}, of the favoured effects {np.mean(favoured):.4f}")


@torch.no_grad()
def fit_to_teacher(encoder: Encoder, mixtures: Iterator[Example], windows: int = 8000) -> None:
    """Set the map from our embedding to the teacher's by least squares: a model file does not hold it."""
    ours, theirs = [], []
    while sum(map(len, ours)) < windows:
        batch = next(mixtures)
        ours.append(_window_means(_embeddings(encoder, batch))[batch.alone])
        theirs.append(batch.embeddings[batch.alone])
    x, y = functional.pad(torch.cat(ours).double(), (0, 1), value=1), torch.cat(theirs).double()
    solution = torch.linalg.solve(x.T @ x + 3 * torch.eye(x.shape[1], device=DEVICE), x.T @ y).float()
    encoder.to_teacher.weight.data, encoder.to_teacher.bias.data = solution[:-1].T.contiguous(), solution[-1]


def _optimiser(encoder: Encoder) -> torch.optim.Optimizer:
    trunk = dict(encoder.trunk.named_parameters())
    pointwise = [p for name, p in trunk.items() if name.endswith("direction") and p.shape[2] == 1]
    others = [p for name, p in trunk.items() if name.endswith("offset") or p.shape[2] == 3]
    groups = [
        {"params": pointwise, "peak_lr": 4e-3},
        {"params": others, "peak_lr": 1e-3},
        {"params": encoder.to_teacher.parameters(), "peak_lr": 1e-4},
        {"params": [*encoder.summary.parameters(), encoder.pitch.weight], "peak_lr": 1e-3, "weight_decay": 0.05},
        {"params": encoder.head.parameters(), "peak_lr": 1e-3, "weight_decay": 0.08},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True)


def train(encoder: Encoder, teacher: Teacher, mixer: Mixer, held_out: list[Example], args: argparse.Namespace) -> None:
    mixtures = (moved(batch, DEVICE) for batch in batches(mixer, args.batch, args.workers))
    fit_to_teacher(encoder.to(DEVICE), mixtures)
    optimiser, average = _optimiser(encoder), copy.deepcopy(encoder).eval()
    weights = torch.tensor([1.0, 0.4, args.distil, 60 * args.distil], device=DEVICE)
    by_class = class_weights(mixer.library.class_logits).to(DEVICE)
    total, step, done = torch.zeros_like(weights), 0, 0.0
    began = saved = time.monotonic()
    saved_step = 0
    while done < 1:
        step += 1
        for group in optimiser.param_groups:
            rate = args.rate + (args.final_rate - args.rate) * done
            group["lr"] = group["peak_lr"] * rate * min(1, step / WARM_UP_STEPS)
        parts = torch.stack(losses(encoder.train(), teacher, next(mixtures), by_class))
        optimiser.zero_grad()
        (parts @ weights).backward()
        torch.nn.utils.clip_grad_norm_(encoder.parameters(), 5.0)
        optimiser.step()
        total += parts.detach()
        if step % 10 == 0:
            for slow, fast in zip(average.parameters(), encoder.parameters(), strict=True):
                slow.data.lerp_(fast.data, max(0.015, 50 / (step + 40)))
        now = time.monotonic()
        done = (now - began) / (60 * args.minutes)
        if done >= 1 or now - saved > SAVE_EVERY_S:
            print(step, f"{now - began:.0f} s", (total / (step - saved_step)).cpu().numpy().round(4), flush=True)
            if held_out:
                _print_precision(average, held_out)
            export.save_encoder(copy.deepcopy(average).cpu(), teacher, args.out)
            saved, saved_step = now, step
            total.zero_()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("takes", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--folds", type=int, nargs="+", choices=[0, 1, 2, 3], required=True)
    parser.add_argument("--open", action="store_true", help="only audio that may be used commercially, no co-teacher")
    parser.add_argument("--minutes", type=float, required=True)
    parser.add_argument("--start", type=Path, help="go on from this model file")
    parser.add_argument("--rate", type=float, default=1.0, help="scales every learning rate at the start")
    parser.add_argument("--final-rate", type=float, default=0.02, help="and at the end")
    parser.add_argument("--distil", type=float, default=2.0, help="the teacher's weight against the labels'")
    parser.add_argument("--keep-layers", type=int, default=0, help="of the trunk's 27; keeping 8 halves a CPU's work")
    parser.add_argument("--batch", type=int, default=16, help="mixtures in a step")
    parser.add_argument("--workers", type=int, default=0, help="processes that mix: a GPU needs several")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(args.seed)
    teacher = Teacher(args.shared / "peers")
    mixer = Mixer(Library(args.takes, teacher, args.folds, args.open), args.seed)
    patches = batch_of(mixer, 1000).log_mel[:, ::4].flatten(0, 1)
    encoder = restored(args.start, patches[:1000]) if args.start else teacher.student(patches)
    encoder.trunk.layers[: args.keep_layers].requires_grad_(False)
    held_out = []
    if TUNING_FOLD not in args.folds:
        unheard = Mixer(Library(args.takes, teacher, [TUNING_FOLD], args.open), seed=0)
        held_out = [moved(batch_of(unheard, 100), DEVICE) for _ in range(CHECKED_MIXTURES // 100)]
    train(encoder, teacher, mixer, held_out, args)


if __name__ == "__main__":
    main()
