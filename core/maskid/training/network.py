"""An ONNX recogniser as a trainable torch module, and the way back to ONNX."""

from collections.abc import Collection

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from maskid.training.operators import OPERATORS
from maskid.training.steps import Step, read_steps, to_tensor

_MODAL = ("BatchNormalization", "Dropout")


class Network(nn.Module):
    """Runs an ONNX graph. Its floating-point initialisers are the parameters.

    `train()` lets batch normalisation follow the batch and turns dropout on. Fine-tuning stays in `eval()`,
    where gradients flow all the same.
    """

    def __init__(self, model: onnx.ModelProto) -> None:
        super().__init__()
        self._model = model
        self._steps = read_steps(model.graph)
        initial = {proto.name: to_tensor(proto) for proto in model.graph.initializer}
        self._input = next(value.name for value in model.graph.input if value.name not in initial)
        statistics = {
            n for step in self._steps if step.operator == "BatchNormalization" for n in step.inputs[3:]
        }
        self._slots: dict[str, str] = {}  # ONNX name to attribute name, in order of first use
        for name in dict.fromkeys(name for step in self._steps for name in step.inputs if name in initial):
            if initial[name].is_floating_point() and initial[name].ndim > 0:
                slot = self._slots[name] = f"w{len(self._slots)}"
                if name in statistics:
                    self.register_buffer(slot, initial.pop(name))
                else:
                    self.register_parameter(slot, nn.Parameter(initial.pop(name)))
        self._constants = initial
        self._outputs = [output.name for output in model.graph.output]
        self._last_reader = {name: step for step in self._steps for name in step.inputs}
        self._folded: dict[tuple[torch.Size, torch.device], tuple[dict[str, Tensor], list[Step]]] = {}
        self.eval()

    @property
    def dimensions(self) -> int:
        """The length of the embedding."""
        return self._model.graph.output[0].type.tensor_type.shape.dim[1].dim_value

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        """The graph's outputs, in its order, for an (n, 3, 112, 112) batch."""
        values = self.values(x, keep=self._outputs)
        return tuple(values[name] for name in self._outputs)

    def values(self, x: Tensor, keep: Collection[str] | None = None) -> dict[str, Tensor]:
        """The values of a pass, by name. With ``keep``, others are freed as soon as they have been read."""
        key = (x.shape, x.device)
        if key not in self._folded:
            self._folded[key] = self._fold(x)
        constants, steps = self._folded[key]
        values = constants | self.weights() | {self._input: x.contiguous(memory_format=torch.channels_last)}
        for step in steps:
            _run(step, values, self.training)
            if keep is not None:
                self._free(step, values, keep)
        return values

    def freeze(self, share: float) -> None:
        """Stop training the weights whose gradients cost most and give least.

        These are the first `share` (0 to 1) of the weight tensors, whose backward pass is then skipped, and
        every depthwise convolution, whose weight gradient takes a third of a step on a CPU.
        """
        weights = self.weights()
        names = list(weights)[: round(share * len(weights))]
        names += [
            name for step in self._steps if step.attributes.get("group", 1) > 1 for name in step.inputs[1:]
        ]
        for name in weights.keys() & names:
            weights[name].requires_grad_(False)

    def to_onnx(self) -> onnx.ModelProto:
        """The graph that this was built from, with the present weights."""
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        weights = self.weights()
        for proto in model.graph.initializer:
            if proto.name in weights:
                proto.CopyFrom(
                    numpy_helper.from_array(weights[proto.name].detach().cpu().numpy(), proto.name)
                )
        return model

    def weights(self) -> dict[str, Tensor]:
        """The parameters and the normalisation's statistics, by their ONNX names."""
        return {name: getattr(self, slot) for name, slot in self._slots.items()}

    def _free(self, step: Step, values: dict[str, Tensor], keep: Collection[str]) -> None:
        for name in step.inputs:
            if self._last_reader[name] is step and name not in keep:
                values.pop(name, None)

    def _fold(self, x: Tensor) -> tuple[dict[str, Tensor], list[Step]]:
        """Work out once whatever depends on the input's shape alone. Returns that, and the other steps."""
        values = self._constants | self.weights() | {self._input: x}
        known, remaining = {"", *self._constants}, []
        with torch.no_grad(), torch.autocast(x.device.type, enabled=False):
            for step in self._steps:
                if step.operator == "Shape" or known.issuperset(step.inputs):
                    known.update(step.outputs)
                    _run(step, values, training=False)
                else:
                    remaining.append(step)
                    moved = {name: _placed(values[name], x.device) for name in step.inputs if name}
                    _run(step, moved, training=False)
                    values |= {name: moved[name] for name in step.outputs if name in moved}
                    self._free(step, values, known)
        read = known.intersection(name for step in remaining for name in step.inputs if name)
        return {name: _placed(values[name], x.device) for name in read}, remaining


def _placed(value: Tensor, device: torch.device) -> Tensor:
    """Numbers go to the device; shapes and indices stay on the CPU, where reading them costs nothing."""
    return value.to(device) if value.is_floating_point() else value


def _run(step: Step, values: dict[str, Tensor], training: bool) -> None:
    mode = {"training": training} if step.operator in _MODAL else {}
    inputs = (values[name] if name else None for name in step.inputs)
    result = OPERATORS[step.operator](*inputs, **step.attributes, **mode)
    values.update(zip(step.outputs, result if isinstance(result, tuple) else (result,), strict=False))
