"""An ONNX graph as a list of steps, with the patterns that are slow in torch fused into one step each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor

from maskid.errors import MaskidError
from maskid.training.operators import OPERATORS


@dataclass(frozen=True)
class Step:
    """One call of `OPERATORS[operator]`, reading and writing values by name."""

    operator: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: Mapping[str, Any] = field(default_factory=dict)


def to_tensor(proto: onnx.TensorProto) -> Tensor:
    return torch.from_numpy(numpy_helper.to_array(proto).copy())


def read_steps(graph: onnx.GraphProto) -> list[Step]:
    """The graph's nodes in running order, fused."""
    if unknown := sorted({node.op_type for node in graph.node} - OPERATORS.keys()):
        raise MaskidError(
            f"This recogniser cannot be trained: it uses the ONNX operators {', '.join(unknown)}. "
            "Choose a pack with an unquantised EdgeFace, ResNet or MobileFaceNet recogniser."
        )
    steps = [
        Step(node.op_type, tuple(node.input), tuple(node.output), {a.name: _value(a) for a in node.attribute})
        for node in graph.node
    ]
    constants = {proto.name: to_tensor(proto) for proto in graph.initializer}
    constants |= {step.outputs[0]: step.attributes["value"] for step in steps if step.operator == "Constant"}
    makers = {step.outputs[0]: step for step in steps}
    fused = [_gelu(step, makers, constants) or _linear(step, makers, constants) or step for step in steps]
    return _needed(fused, [output.name for output in graph.output])


def _value(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    return to_tensor(value) if isinstance(value, onnx.TensorProto) else value


def _gelu(last: Step, makers: Mapping[str, Step], constants: Mapping[str, Tensor]) -> Step | None:
    """`x * (erf(x / √2) + 1) * 0.5`, as exporters write GELU before opset 20."""

    def operand(step: Step | None, operator: str, number: float) -> str:
        if step is None or step.operator != operator or step.inputs[1] not in constants:
            return ""
        constant = constants[step.inputs[1]]
        return step.inputs[0] if constant.numel() == 1 and abs(constant.item() - number) < 1e-6 else ""

    product = makers.get(operand(last, "Mul", 0.5))
    if product is None or product.operator != "Mul":
        return None
    x, gate = product.inputs
    erf = makers.get(operand(makers.get(gate), "Add", 1.0))
    if erf is None or erf.operator != "Erf" or operand(makers.get(erf.inputs[0]), "Div", math.sqrt(2)) != x:
        return None
    return Step("Gelu", (x,), last.outputs)


def _linear(last: Step, makers: Mapping[str, Step], constants: Mapping[str, Tensor]) -> Step | None:
    """`bias + x @ weight`."""
    if last.operator != "Add":
        return None
    for bias, name in (last.inputs, last.inputs[::-1]):
        product = makers.get(name)
        if product and product.operator == "MatMul" and {bias, product.inputs[1]} <= constants.keys():
            weight = constants[product.inputs[1]]
            if weight.ndim == 2 and constants[bias].shape == weight.shape[1:]:
                return Step("Linear", (*product.inputs, bias), last.outputs)
    return None


def _needed(steps: list[Step], outputs: list[str]) -> list[Step]:
    """Without the steps that fusing left unread."""
    wanted, kept = set(outputs), []
    for step in reversed(steps):
        if wanted.intersection(step.outputs):
            wanted.update(step.inputs)
            kept.append(step)
    return kept[::-1]
