"""The paper's three networks, freshly initialised, as ONNX graphs."""

import math
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from maskid.training.recipe import Architecture

_WIDTHS = (64, 128, 256, 512)
_DROPOUT = 0.4


def build(architecture: Architecture, seed: int = 0) -> onnx.ModelProto:
    """An untrained recogniser of 112×112 crops, ending in BN-Dropout-FC-BN on a 7×7 map."""
    net = _Builder(seed)
    block = net.se_ir_block if architecture.se_ir else net.basic_block
    x = net.node(
        "Mul", "input", net.weight(np.array(127.5 / 128))
    )  # the paper divides by 128, packs by 127.5
    x, channels = net.norm(net.conv(x, 3, 64, 3), 64), 64
    x = net.prelu(x, 64) if architecture.se_ir else net.node("Relu", x)
    for width, blocks in zip(_WIDTHS, architecture.blocks, strict=True):
        for index in range(blocks):
            x, channels = block(x, channels, width, 2 if index == 0 else 1), width
    x = net.node("Flatten", net.node("Dropout", net.norm(x, channels), net.weight(np.array(_DROPOUT))))
    x = net.node("Gemm", x, net.random(architecture.dimensions, channels * 7 * 7), transB=1)
    x = net.norm(x, architecture.dimensions)
    graph = helper.make_graph(
        net.nodes,
        architecture.name,
        [helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, ["n", 3, 112, 112])],
        [helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, ["n", architecture.dimensions])],
        net.weights,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


class _Builder:
    """Collects nodes and weights. Every method returns the name of the value it made."""

    def __init__(self, seed: int) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self._rng = np.random.default_rng(seed)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"x{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def weight(self, values: np.ndarray) -> str:
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(values.astype(np.float32), name))
        return name

    def random(self, *shape: int) -> str:
        """He's initialisation."""
        return self.weight(self._rng.standard_normal(shape, np.float32) * math.sqrt(2 / math.prod(shape[1:])))

    def conv(self, x: str, before: int, after: int, size: int, stride: int = 1) -> str:
        kernel = self.random(after, before, size, size)
        return self.node("Conv", x, kernel, pads=[size // 2] * 4, strides=[stride] * 2)

    def norm(self, x: str, channels: int) -> str:
        return self.node("BatchNormalization", x, *(self.weight(np.full(channels, v)) for v in (1, 0, 0, 1)))

    def prelu(self, x: str, channels: int) -> str:
        return self.node("PRelu", x, self.weight(np.full((channels, 1, 1), 0.25)))

    def shortcut(self, x: str, before: int, after: int, stride: int) -> str:
        return x if stride == 1 else self.norm(self.conv(x, before, after, 1, stride), after)

    def basic_block(self, x: str, before: int, after: int, stride: int) -> str:
        """He et al.'s residual block."""
        y = self.node("Relu", self.norm(self.conv(x, before, after, 3, stride), after))
        y = self.norm(self.conv(y, after, after, 3), after)
        return self.node("Relu", self.node("Add", y, self.shortcut(x, before, after, stride)))

    def se_ir_block(self, x: str, before: int, after: int, stride: int) -> str:
        """ArcFace's improved residual block, with squeeze and excitation."""
        y = self.prelu(self.norm(self.conv(self.norm(x, before), before, after, 3), after), after)
        y = self.norm(self.conv(y, after, after, 3, stride), after)
        gate = self.node("Relu", self.conv(self.node("GlobalAveragePool", y), after, after // 16, 1))
        gate = self.node("Sigmoid", self.conv(gate, after // 16, after, 1))
        return self.node("Add", self.node("Mul", y, gate), self.shortcut(x, before, after, stride))
