"""The torch encoder of a model file, of any format, so that training can go on from it."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor

from training.graphs import ACTIVATION_SCALE, STRIP
from training.network import Conv, Encoder, Trunk


def _constants(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    return {constant.name: numpy_helper.to_array(constant) for constant in graph.initializer}


def _layer(node: onnx.NodeProto, constants: dict[str, np.ndarray], first: bool) -> Conv:
    _, in_scale, _, integers, scale, _, _, _, bias = (constants.get(name) for name in node.input)
    attributes = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    weight, bias = integers * scale[:, None, None, None], bias * in_scale * scale
    if first:  # undo `graphs.banded`
        channels = len(weight) // (STRIP // 2)
        weight, bias = weight[:channels].transpose(0, 2, 3, 1).reshape(channels, 1, 3, -1)[..., :3], bias[:channels]
    as_tensors = (torch.tensor(values, dtype=torch.float32) for values in (weight, bias))
    return Conv(*as_tensors, stride=attributes["strides"][0], depthwise=attributes["group"] > 1)


@torch.no_grad()
def restored(path: Path, patches: Tensor) -> Encoder:
    """`patches` (n, 48, 64) are typical input, which the layers are standardised against."""
    with np.load(path) as arrays:
        trunk, head = (onnx.load_from_string(arrays[name].tobytes()).graph for name in ("trunk", "head"))
    constants, layers, x = _constants(trunk), [], patches[:, None]
    for node in trunk.node:
        if node.op_type == "QLinearConv":
            layers.append(_layer(node, constants, first=not layers))
            layers[-1].standardise(x)
            x = layers[-1](x)
    encoder = Encoder(Trunk(layers))

    # After the integer product come, in this order, its scale, the pitch's weights and the bias.
    start = [node.op_type for node in trunk.node].index("MatMulInteger")
    products = [node for node in trunk.node[start:] if node.op_type in ("MatMulInteger", "Mul", "MatMul", "Add")]
    integers, scale, pitch, bias = (constants[node.input[1]] for node in products if node.input[1] in constants)
    encoder.summary.weight.data = torch.tensor((integers * scale / np.float32(ACTIVATION_SCALE)).T.copy())
    encoder.summary.bias.data = torch.tensor(bias)
    encoder.pitch.weight.data = torch.tensor(pitch.T.copy())
    encoder.head.load_state_dict({name: torch.tensor(value) for name, value in _constants(head).items()})
    return encoder
