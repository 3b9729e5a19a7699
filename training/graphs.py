"""Write the torch encoder as ONNX graphs, the trunk with 8-bit weights and activations."""

import io

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from streamscene.effects.encoder import FUTURE_HOPS, PAST_HOPS
from streamscene.features import MEL_BANDS
from training.network import FILTERS, MEL_FLOOR, MEL_MEAN, SUMMARY, Encoder, Trunk

STRIP = 16
INPUT_SCALE, INPUT_ZERO = 0.048, 144
ACTIVATION_SCALE = 6 / 255  # the whole range of ReLU6, so that saturation is the activation


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, op: str, *inputs: object, name: str = "", **attributes: object) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        name = name or f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [name], **attributes))
        return name

    def serialised(self, source: str, shape: list[object], outputs: list[str]) -> bytes:
        inputs = [helper.make_tensor_value_info(source, TensorProto.FLOAT, shape)]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "trunk", inputs, results, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()


def quantised(weight: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Integers up to `most`, and a scale for each output channel."""
    scale = np.maximum(np.abs(weight).reshape(len(weight), -1).max(1), 1e-4) / most
    return np.round(weight / scale.reshape(-1, *[1] * (weight.ndim - 1))).astype(np.int8), scale.astype(np.float32)


def banded(kernel: np.ndarray) -> np.ndarray:
    """The first layer's kernel (out, 1, 3, 3) for an input whose channels are STRIP neighbouring bands.

    It is the same sum, mostly of zeros, but onnxruntime takes four times as long over a single channel.
    """
    wide = np.zeros((STRIP // 2, len(kernel), 3, 2 * STRIP), kernel.dtype)
    for n in range(STRIP // 2):
        wide[n, :, :, 2 * n : 2 * n + 3] = kernel[:, 0]
    return wide.reshape(-1, 3, 2, STRIP).transpose(0, 3, 1, 2)


def add_trunk(graph: Graph, trunk: Trunk, log_mel: str) -> str:
    def regrouped(x: str, columns: int, channels: int) -> str:
        """From channels last. onnxruntime works that way too, so the transposes cancel."""
        return graph.add("Transpose", graph.add("Reshape", x, [0, 0, columns, channels]), perm=[0, 3, 1, 2])

    scale, zero = np.float32(INPUT_SCALE), np.uint8(INPUT_ZERO)
    x = regrouped(graph.add("QuantizeLinear", log_mel, scale, zero), MEL_BANDS // STRIP, STRIP)
    for layer in trunk.layers:
        weight, bias = (value.detach().numpy() for value in layer.weights())
        # Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights can overflow.
        integers, weight_scale = quantised(weight, 127 if layer.groups > 1 else 63)
        error = weight - integers * weight_scale[:, None, None, None]
        bias = bias + (error * layer.centre.numpy()).sum((1, 2, 3))
        out, strides, first = (np.float32(ACTIVATION_SCALE), np.uint8(0)), [layer.stride] * 2, layer is trunk.layers[0]
        if first:
            integers, strides = banded(integers), [2, 1]
            weight_scale, bias = np.tile(weight_scale, STRIP // 2), np.tile(bias, STRIP // 2)
        x = graph.add(
            "QLinearConv", x, scale, zero, integers, weight_scale, np.int8(0), *out,
            np.round(bias / (scale * weight_scale)).astype(np.int32),
            group=layer.groups, strides=strides, auto_pad="SAME_UPPER",
        )  # fmt: skip
        if first:
            x = regrouped(graph.add("Transpose", x, perm=[0, 2, 3, 1]), MEL_BANDS // 2, len(weight))
        scale, zero = out
    x = graph.add("DequantizeLinear", graph.add("Transpose", x, perm=[0, 2, 3, 1]), scale, zero)
    return graph.add(
        "ReduceMean", graph.add("Reshape", x, [0, -1, len(weight)]), axes=[1], keepdims=0, name="embedding"
    )


def teacher_graph(trunk: Trunk) -> bytes:
    graph = Graph()
    return graph.serialised("log_mel", ["n", 96, 64], [add_trunk(graph, trunk, "log_mel")])


def trunk_graph(encoder: Encoder) -> bytes:
    """Spectra (n, 48, 257) to `mel` (n, 48, 64), `embedding` (n, 512), `summary` (n, 256) and `quiet` (n, 64)."""
    graph = Graph()
    parts = []
    for bands in np.split(FILTERS, [32, 48], axis=1):  # each run of filters touches few bins
        first, last = np.flatnonzero(bands.any(1))[[0, -1]]
        parts.append(
            graph.add("MatMul", graph.add("Slice", "spectra", [first], [last + 1], [2]), bands[first : last + 1])
        )
    mel = graph.add("Concat", *parts, axis=2, name="mel")
    mean = graph.add("Add", graph.add("ReduceMean", mel, axes=[1, 2]), np.float32(1e-9))
    scaled = graph.add("Mul", mel, graph.add("Div", np.float32(MEL_MEAN), mean))
    floored = graph.add("Add", scaled, np.float32(MEL_FLOOR))
    embedding = add_trunk(graph, encoder.trunk, graph.add("Log", floored))
    integers, scale = quantised(encoder.summary.weight.detach().numpy(), 63)
    small = graph.add("QuantizeLinear", embedding, np.float32(ACTIVATION_SCALE), np.uint8(0))
    product = graph.add("Cast", graph.add("MatMulInteger", small, integers.T), to=TensorProto.FLOAT)
    product = graph.add("Mul", product, scale * np.float32(ACTIVATION_SCALE))
    shape = graph.add("Sub", graph.add("Sqrt", graph.add("ReduceMean", floored, axes=[1], keepdims=0)), np.float32(0.5))
    product = graph.add("Add", product, graph.add("MatMul", shape, encoder.pitch.weight.detach().numpy().T))
    graph.add("Add", product, encoder.summary.bias.detach().numpy(), name="summary")
    smooth = graph.add("ReduceMean", graph.add("Reshape", mel, [0, -1, 4, 64]), axes=[2], keepdims=0)
    graph.add("ReduceMin", smooth, axes=[1], keepdims=0, name="quiet")
    return graph.serialised("spectra", ["n", 48, len(FILTERS)], ["mel", "embedding", "summary", "quiet"])


def head_graph(encoder: Encoder) -> bytes:
    context, file = PAST_HOPS + 1 + FUTURE_HOPS, io.BytesIO()
    torch.onnx.export(
        encoder.head.eval(), (torch.zeros(2, context, SUMMARY), torch.zeros(2, context)), file, dynamo=False,
        input_names=["summaries", "levels_db"], output_names=["logits"], opset_version=17,
        dynamic_axes={"summaries": {0: "n"}, "levels_db": {0: "n"}, "logits": {0: "n"}},
    )  # fmt: skip
    return file.getvalue()
