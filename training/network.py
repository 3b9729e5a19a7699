"""The frame encoder in torch: a trunk that hears one hop, and a head that hears its neighbours."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from streamscene.effects.encoder import FRAMES_PER_HOP, FUTURE_HOPS, PAST_HOPS
from streamscene.features import MEL_BANDS, mel_filters, spectra
from training.vocabulary import EFFECTS

MEL_MEAN = 0.3  # each hop is scaled to this mean magnitude, so gain cannot matter
MEL_FLOOR = 0.001
SUMMARY = 256
EMBEDDING = 512
TEACHER_EMBEDDING = 1024
LEVEL_RANGE_DB = 30.0
NEAR = slice(PAST_HOPS - 1, None)  # of a hop's context: the one before, itself, and the one after
FILTERS = mel_filters()


def mel(samples: np.ndarray) -> np.ndarray:
    """Mel magnitudes (hops, 48, 64) of a whole number of hops."""
    return (torch.from_numpy(spectra(samples.reshape(-1, 8000))) @ torch.from_numpy(FILTERS)).numpy()


def window_mel(hops: np.ndarray) -> np.ndarray:
    """Mel magnitudes (hops - 1, 96, 64) of each window, as the teacher takes them."""
    bands = mel(hops)
    return np.concatenate([bands[:-1], bands[1:]], axis=1)


def log_mel(bands: np.ndarray) -> np.ndarray:
    return np.log(bands * (MEL_MEAN / (bands.mean(axis=(1, 2), keepdims=True) + 1e-9)) + MEL_FLOOR)


class _Halved(torch.autograd.Function):
    """Every second row and column, as a stride of 2 with "same" padding picks them.

    A depthwise convolution followed by this trains twice as fast overall as one with a stride, whose gradient has no
    fast bfloat16 kernel. Plain slicing would give its gradient in the wrong memory layout.
    """

    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        context.shape = x.shape
        return _Halved.picked(x).contiguous(memory_format=torch.channels_last)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        whole = torch.empty(
            context.shape, dtype=gradient.dtype, device=gradient.device, memory_format=torch.channels_last
        ).zero_()
        _Halved.picked(whole).copy_(gradient)
        return whole

    @staticmethod
    def picked(x: Tensor) -> Tensor:
        return x[:, :, 1 - x.shape[2] % 2 :: 2, 1 - x.shape[3] % 2 :: 2]


class Conv(nn.Module):
    """A convolution with ReLU6, whose weights are kept standardised against its typical input.

    Steps then have the same size in every channel, as with batch normalisation, at no cost per sample.
    """

    def __init__(self, weight: Tensor, bias: Tensor, stride: int, depthwise: bool) -> None:
        super().__init__()
        self.stride, self.groups = stride, len(weight) if depthwise else 1
        self.direction, self.offset = nn.Parameter(weight.clone()), nn.Parameter(bias.clone())
        self.register_buffer("scale", torch.ones_like(weight))
        self.register_buffer("centre", torch.zeros_like(weight))

    def weights(self) -> tuple[Tensor, Tensor]:
        weight = self.direction * self.scale
        return weight, self.offset - (weight * self.centre).sum((1, 2, 3))

    @torch.no_grad()
    def standardise(self, x: Tensor) -> None:
        weight, bias = self.weights()
        shape = (-1, 1, 1, 1) if self.groups > 1 else (1, -1, 1, 1)
        spread = x.std((0, 2, 3)).clamp(min=0.1).reshape(shape)
        self.centre = x.mean((0, 2, 3)).reshape(shape).expand_as(weight).clone()
        size = (weight * spread).square().mean((1, 2, 3), keepdim=True).sqrt()
        self.scale = (size.clamp(min=0.1 * float(size.median())) / spread).expand_as(weight).clone()
        self.direction.data = weight / self.scale
        self.offset.data = bias + (weight * self.centre).sum((1, 2, 3))

    def linear(self, x: Tensor) -> Tensor:
        weight, bias = self.weights()
        if self.stride == 2 and self.groups == 1:  # "same" padding, which favours the end
            return functional.conv2d(functional.pad(x, (x.shape[3] % 2, 1, x.shape[2] % 2, 1)), weight, bias, 2)
        y = functional.conv2d(x, weight, bias, 1, weight.shape[2] // 2, groups=self.groups)
        return _Halved.apply(y) if self.stride == 2 else y

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu6(self.linear(x), inplace=True)


class Trunk(nn.Module):
    """Log-mel patches (n, time, 64) to embeddings (n, 512), by depthwise-separable convolutions."""

    def __init__(self, layers: list[Conv]) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, patches: Tensor) -> Tensor:
        return self.layers(patches[:, None].contiguous(memory_format=torch.channels_last)).mean((2, 3))


class Head(nn.Module):
    """Summaries (n, context, 256) and levels (n, context) to frame logits (n, frames, effects)."""

    def __init__(self) -> None:
        super().__init__()
        context = PAST_HOPS + 1 + FUTURE_HOPS
        self.hidden = nn.Linear((3 + FUTURE_HOPS) * SUMMARY + context, 256)
        self.out = nn.Linear(256, FRAMES_PER_HOP * len(EFFECTS))
        self.direct = nn.Parameter(torch.tensor([0.25, 0.5, 0.25]).reshape(3, 1).repeat(1, len(EFFECTS)))
        self.drop = nn.Dropout(0.15)
        nn.init.zeros_(self.out.weight)

    def forward(self, summaries: Tensor, levels_db: Tensor) -> Tensor:
        relative = (levels_db - levels_db[:, PAST_HOPS : PAST_HOPS + 1]).clamp(-LEVEL_RANGE_DB, LEVEL_RANGE_DB)
        past = summaries[:, : PAST_HOPS - 1].mean(1)
        x = torch.cat([summaries[:, NEAR].flatten(1), past], 1).relu()
        hidden = self.hidden(torch.cat([self.drop(x), relative / 5], 1)).relu()
        direct = 4 * (summaries[:, NEAR, : len(EFFECTS)] * self.direct).sum(1, keepdim=True) - 6
        return self.out(self.drop(hidden)).reshape(-1, FRAMES_PER_HOP, len(EFFECTS)) + direct


class Encoder(nn.Module):
    def __init__(self, trunk: Trunk) -> None:
        super().__init__()
        self.trunk, self.head = trunk, Head()
        self.to_teacher = nn.Linear(EMBEDDING, TEACHER_EMBEDDING)  # the teacher's last layer then gives its classes
        self.summary = nn.Linear(EMBEDDING, SUMMARY)
        self.pitch = nn.Linear(MEL_BANDS, SUMMARY, bias=False)  # convolutions hardly know where in the band a tone is
        nn.init.zeros_(self.pitch.weight)
        self.drop = nn.Dropout(0.1)

    def frames(self, embeddings: Tensor, patches: Tensor, levels_db: Tensor) -> Tensor:
        """Logits (batch, frames, effects) of embeddings (batch, hops, 512); the end hops repeat as context."""
        batch, hops = levels_db.shape
        around = (torch.arange(hops)[:, None] + torch.arange(-PAST_HOPS, FUTURE_HOPS + 1)).clamp(0, hops - 1)
        shape = patches.exp().mean(2).sqrt() - 0.5
        summaries = (self.summary(self.drop(embeddings)) + self.pitch(shape))[:, around].flatten(0, 1)
        return self.head(summaries, levels_db[:, around].flatten(0, 1)).reshape(batch, -1, len(EFFECTS))
