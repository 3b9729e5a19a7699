"""Train the frame encoder on labels and on the teacher's outputs.

python -m training.train_encoder WORK/tuning.pt --folds 1 2 --steps N
python -m training.train_encoder WORK/final.pt --folds 1 2 3 --steps N --start WORK/tuning.pt
"""

import argparse
import copy
import pickle
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training import recordings
from training.mixtures import HOPS, Mixer
from training.network import Encoder
from training.teacher import Teacher

BATCH = 16


def mixer(
    work: Path, shared: Path, extra: list[Path], folds: list[int], seed: int, without: Sequence[str] = ()
) -> Mixer:
    """A mixer of the given folds, 0 being the data outside the corpus. Decoding is cached in `work`."""
    cache = work / "recordings.pickle"
    if not cache.exists():
        cache.write_bytes(pickle.dumps(recordings.load(shared, extra, Teacher(shared / "peers"))))
    found, rooms = pickle.loads(cache.read_bytes())
    return Mixer(
        [one for one in found if one.fold in folds and one.label not in without],
        [room for fold, room in rooms if fold in folds],
        seed,
    )


class Batches(torch.utils.data.IterableDataset):
    def __init__(self, source: Mixer, peers: Path) -> None:
        self.source, self.peers = source, peers

    def __iter__(self) -> Iterator[list[np.ndarray]]:
        teacher = Teacher(self.peers)
        while True:
            *student, bands = (np.stack(x) for x in zip(*(self.source.example() for _ in range(BATCH)), strict=True))
            yield [*student, teacher.embeddings(bands.reshape(-1, 96, 64))]


def losses(encoder: Encoder, teacher: Teacher, batch: list[Tensor]) -> Tensor:
    """Against the labels' frames and peaks, the teacher's 521 scores and the teacher's embedding."""
    patches, levels_db, targets, taught = batch
    with torch.autocast("cpu", torch.bfloat16):
        embeddings = encoder.trunk(patches.flatten(0, 1)).float()
    logits = encoder.frames(embeddings.reshape(BATCH, HOPS, -1), patches.float(), levels_db.float())
    known, truth = ~targets.isnan(), targets.nan_to_num()
    labels = functional.binary_cross_entropy_with_logits(logits, truth * 0.98, known * (1 + truth), reduction="sum")
    # Frames alone favour long sounds, so each effect's peak is judged too: where it sounds, and where it does not.
    inside, outside = (logits.masked_fill(targets != value, -30).amax(1) for value in (1, 0))
    missed = functional.binary_cross_entropy_with_logits(inside, torch.full_like(inside, 0.98), reduction="none")
    peaks = (2 * missed * truth.amax(1) + functional.softplus(outside) * (1 - truth.amax(1))).sum() / BATCH
    seconds = embeddings.reshape(len(taught), 2, -1).mean(1)
    soft = ((taught @ teacher.weight.T + teacher.bias) / 1.5).sigmoid()
    scores = functional.binary_cross_entropy_with_logits(encoder.classifier(seconds) / 1.5, soft, reduction="sum")
    scores = scores - functional.binary_cross_entropy(soft, soft, reduction="sum")
    distance = (seconds - taught[:, encoder.taught_dimensions]).square().mean()
    return torch.stack([labels / targets[..., 0].numel(), peaks, scores / len(taught), distance])


def train(encoder: Encoder, teacher: Teacher, batches: Iterator[list[Tensor]], args: argparse.Namespace) -> None:
    trunk = dict(encoder.trunk.named_parameters())
    groups = [
        {"params": [p for name, p in trunk.items() if name.endswith("direction") and p.shape[2] == 1], "lr": 4e-3},
        {"params": [p for name, p in trunk.items() if name.endswith("offset") or p.shape[2] == 3], "lr": 1e-3},
        {"params": encoder.classifier.parameters(), "lr": 1e-4},
        {"params": [*encoder.summary.parameters(), encoder.pitch.weight], "lr": 1e-3, "weight_decay": 0.05},
        {"params": encoder.head.parameters(), "lr": 1e-3, "weight_decay": 0.08},
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: args.rate * min(n / 100, 1.02 - n / args.steps))
    average, weights = copy.deepcopy(encoder), torch.tensor([1.0, 0.4, args.distil, 10 * args.distil])
    total, began = torch.zeros(4), time.monotonic()
    for step in range(1, args.steps + 1):
        parts = losses(encoder.train(), teacher, next(batches))
        optimiser.zero_grad()
        (parts @ weights).backward()
        torch.nn.utils.clip_grad_norm_(encoder.parameters(), 5.0)
        optimiser.step()
        schedule.step()
        total += parts.detach()
        if step % 10 == 0:
            for slow, fast in zip(average.parameters(), encoder.parameters(), strict=True):
                slow.data.lerp_(fast.data, max(0.015, 50 / (step + 40)))
        if step % 100 == 0:
            print(step, f"{time.monotonic() - began:.0f} s", (total / 100).numpy().round(4), flush=True)
            total.zero_()
            torch.save(average.eval(), args.out.with_suffix(".part"))
            args.out.with_suffix(".part").replace(args.out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--extra", type=Path, nargs="*", default=[], help="more folders, each with a manifest.csv")
    parser.add_argument("--folds", type=int, nargs="+", choices=[1, 2, 3], required=True)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--start", type=Path, help="go on from this checkpoint")
    parser.add_argument("--rate", type=float, default=1.0, help="scales every learning rate")
    parser.add_argument("--distil", type=float, default=0.55, help="the teacher's weight against the labels'")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    teacher, source = (
        Teacher(args.shared / "peers"),
        mixer(args.out.parent, args.shared, args.extra, [0, *args.folds], seed=args.steps),
    )
    if args.start:
        encoder = torch.load(args.start, weights_only=False)
    else:
        encoder = teacher.student(torch.from_numpy(np.concatenate([source.example()[0][::4] for _ in range(1000)])))
    loader = torch.utils.data.DataLoader(Batches(source, args.shared / "peers"), None, num_workers=1, prefetch_factor=8)
    train(encoder, teacher, iter(loader), args)


if __name__ == "__main__":
    main()
