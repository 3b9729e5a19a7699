"""YAMNet as a teacher, and as the place where the student's training starts."""

from pathlib import Path

import numpy as np
import onnxruntime
import torch
from ai_edge_litert.interpreter import Interpreter
from torch import Tensor

from training.graphs import teacher_graph
from training.network import Conv, Encoder, Trunk, log_mel
from training.vocabulary import EFFECTS, TEACHER_CLASSES

STRIDES = [2, 1, 2, 1, 2, 1, 2, 1, 1, 1, 1, 1, 2, 1]
STUDENT_WIDTHS = [16, 48, 96, 112, 192, 208, 400, 400, 384, 384, 352, 320, 384, 512]


class Teacher:
    def __init__(self, peers: Path) -> None:
        model = Interpreter(str(peers / "yamnet.tflite"))
        details = {tensor["index"]: tensor for tensor in model.get_tensor_details()}

        def value(index: int) -> Tensor:
            scheme, integers = details[index]["quantization_parameters"], model.get_tensor(index)
            shape = [-1 if axis == scheme["quantized_dimension"] else 1 for axis in range(integers.ndim)]
            return torch.tensor(integers * scheme["scales"].reshape(shape), dtype=torch.float32)

        layers = []
        for n in range(27):  # the file holds weight, bias and output of each layer in turn, from tensor 33
            order = (3, 0, 1, 2) if n % 2 else (0, 3, 1, 2)
            stride = STRIDES[(n + 1) // 2] if n % 2 or n == 0 else 1
            layers.append(Conv(value(33 + 3 * n).permute(order).contiguous(), value(34 + 3 * n), stride, n % 2 == 1))
        self.trunk = Trunk(layers)
        self.weight, self.bias = value(116), value(117)
        self.names = names = (peers / "yamnet_labels.txt").read_text().splitlines()
        self.classes = [[names.index(name) for name in TEACHER_CLASSES[effect]] for effect in EFFECTS]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(teacher_graph(self.trunk), options)

    def embeddings(self, mel: np.ndarray) -> np.ndarray:
        """Embeddings (n, 1024) of mel magnitudes (n, 96, 64), heard at a normal level."""
        return self.session.run(None, {"log_mel": log_mel(mel)})[0]

    def class_logits(self, embeddings: Tensor) -> Tensor:
        return embeddings @ self.weight.T.to(embeddings.device) + self.bias.to(embeddings.device)

    def effects(self, embeddings: np.ndarray) -> np.ndarray:
        """The best score (n, effects) among the classes that stand for each effect."""
        scores = self.class_logits(torch.from_numpy(embeddings)).sigmoid().numpy()
        return np.stack([scores[:, classes].max(1, initial=0) for classes in self.classes], 1)

    @torch.no_grad()
    def student(self, patches: Tensor) -> Encoder:
        """A narrower trunk, each layer fitted by least squares to the teacher's on patches (n, 48, 64)."""
        teacher, theirs, ours = list(self.trunk.layers), patches[:, None], patches[:, None]
        layers: list[Conv] = []
        weight, bias = teacher[0].weights()
        for n, width in enumerate(STUDENT_WIDTHS[:-1]):
            stride, (depthwise, pointwise) = teacher[2 * n].stride, teacher[2 * n + 1 : 2 * n + 3]
            theirs = depthwise(teacher[2 * n](theirs))
            inputs = _rows(depthwise(Conv(weight, bias, stride, False)(ours)))
            keep, fitted, offset = _fit_on_fewest(inputs, _rows(pointwise.linear(theirs)), width)
            for layer in (
                Conv(weight[keep], bias[keep], stride, False),
                Conv(*(part[keep] for part in depthwise.weights()), depthwise.stride, True),
            ):
                layer.standardise(ours)
                layers.append(layer)
                ours = layer(ours)
            weight, bias = fitted[:, :, None, None], offset
        kept = teacher[-1](theirs).mean((2, 3)).var(0).topk(STUDENT_WIDTHS[-1]).indices  # the rest are all but dead
        layers.append(Conv(weight[kept], bias[kept], 1, False))
        layers[-1].standardise(ours)
        encoder = Encoder(Trunk(layers))
        for n, classes in enumerate(self.classes):
            if classes:  # the head takes 4 x - 6 of these as a first guess at the logit
                encoder.summary.weight[n] = self.weight[classes[0], kept] / 4
                encoder.summary.bias[n] = (self.bias[classes[0]] + 6) / 4
        return encoder


def _rows(x: Tensor) -> Tensor:
    rows = x.permute(0, 2, 3, 1).flatten(0, 2)
    return rows[:: max(1, len(rows) // 100_000) | 1].double()


def _fit_on_fewest(x: Tensor, y: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Regress y on `count` columns of x, dropping one by one the column that is missed least."""
    centred = x - x.mean(0)
    inverse = torch.linalg.inv(centred.T @ centred / len(x) + 1e-3 * torch.eye(x.shape[1]))
    weight = (y.T @ centred / len(x)) @ inverse
    importance = (y > 0).double().mean(0)[:, None]  # an output that is never on cannot be missed
    keep = torch.ones(x.shape[1], dtype=torch.bool)
    while keep.sum() > count:
        drop = torch.where(keep, (importance * weight.square()).sum(0) / inverse.diagonal(), torch.inf).argmin()
        row = inverse[drop] / inverse[drop, drop]
        weight, inverse = weight - weight[:, drop, None] * row, inverse - inverse[:, drop, None] * row
        keep[drop] = False
    return keep, weight[:, keep].float(), (y.mean(0) - weight[:, keep] @ x.mean(0)[keep]).float()
