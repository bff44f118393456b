"""ONNX operators as torch functions.

Each takes the node's inputs by position (None where one is left out) and its attributes by keyword, under
ONNX's own names. Shapes, axes and indices arrive as integer tensors on the CPU or, in old opsets, as lists.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from onnx import helper
from torch import Tensor
from torch.nn import functional as F

Integers = Tensor | Sequence[int]


def _ints(values: Integers) -> list[int]:
    return values.reshape(-1).tolist() if isinstance(values, Tensor) else list(values)


def _padding(x: Tensor, pads: Sequence[int], fill: float = 0.0) -> tuple[Tensor, tuple[int, int]]:
    """ONNX pads each side separately and torch both alike: pad here when the sides differ."""
    top, left, bottom, right = pads
    if (top, left) == (bottom, right):
        return x, (top, left)
    return F.pad(x, (left, right, top, bottom), value=fill), (0, 0)


def _conv(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    strides: Sequence[int] = (1, 1),
    pads: Sequence[int] = (0, 0, 0, 0),
    dilations: Sequence[int] = (1, 1),
    group: int = 1,
    **_: Any,
) -> Tensor:
    x, padding = _padding(x, pads)
    if weight.shape[2:] == (1, 1) and padding == (0, 0):  # oneDNN can crash on a narrow, strided 1×1 kernel
        x, strides = x[:, :, :: strides[0], :: strides[1]], (1, 1)
    return F.conv2d(x, weight, bias, tuple(strides), padding, tuple(dilations), group)


def _max_pool(
    x: Tensor,
    *,
    kernel_shape: Sequence[int],
    strides: Sequence[int] = (1, 1),
    pads: Sequence[int] = (0, 0, 0, 0),
    ceil_mode: int = 0,
    **_: Any,
) -> Tensor:
    x, padding = _padding(x, pads, -math.inf)
    return F.max_pool2d(x, tuple(kernel_shape), tuple(strides), padding, ceil_mode=bool(ceil_mode))


def _gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    product = alpha * ((a.T if transA else a) @ (b.T if transB else b))
    return product if c is None else product + beta * c


def _batch_norm(
    x: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training: bool = False,
    **_: Any,
) -> Tensor:
    return F.batch_norm(x, mean, variance, scale, bias, training, 1 - momentum, epsilon)


def _layer_norm(
    x: Tensor, scale: Tensor, bias: Tensor | None = None, *, axis: int = -1, epsilon: float = 1e-5, **_: Any
) -> Tensor:
    return F.layer_norm(x, x.shape[axis:], scale, bias, epsilon)


def _slice(
    x: Tensor, starts: Integers, ends: Integers, axes: Integers | None = None, steps: Integers | None = None
) -> Tensor:
    first = _ints(starts)
    along = range(len(first)) if axes is None else _ints(axes)
    strides = [1] * len(first) if steps is None else _ints(steps)
    index = [slice(None)] * x.ndim
    for axis, start, end, step in zip(along, first, _ints(ends), strides, strict=True):
        index[axis] = slice(start, end, step)
    return x[tuple(index)]


def _reshape(x: Tensor, shape: Tensor, *, allowzero: int = 0) -> Tensor:
    return x.reshape([x.shape[i] if n == 0 and not allowzero else n for i, n in enumerate(_ints(shape))])


def _unsqueeze(x: Tensor, axes: Integers) -> Tensor:
    added = _ints(axes)
    for axis in sorted(axis % (x.ndim + len(added)) for axis in added):
        x = x.unsqueeze(axis)
    return x


def _filled(shape: Tensor, *, value: Tensor | None = None) -> Tensor:
    return torch.zeros(_ints(shape)) if value is None else value.reshape(()).expand(_ints(shape))


def _cast(x: Tensor, *, to: int, **_: Any) -> Tensor:
    return x.to(getattr(torch, helper.tensor_dtype_to_np_dtype(to).name))


def _reduction(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def run(x: Tensor, axes: Integers | None = None, *, keepdims: int = 1, **_: Any) -> Tensor:
        return reduce(x, dim=None if axes is None else _ints(axes), keepdim=bool(keepdims))

    return run


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "BatchNormalization": _batch_norm,
    "Cast": _cast,
    "Clip": lambda x, min=None, max=None: x.clamp(min, max),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Constant": lambda value: value,
    "ConstantOfShape": _filled,
    "Conv": _conv,
    "Cos": torch.cos,
    "CumSum": lambda x, axis: x.cumsum(int(axis)),
    "Div": lambda a, b: torch.div(a, b, rounding_mode=None if a.is_floating_point() else "trunc"),
    "Dropout": lambda x, ratio=0.5, *_, training=False: F.dropout(x, float(ratio), training),
    "Erf": torch.erf,
    "Expand": lambda x, shape: x.expand(torch.broadcast_shapes(x.shape, _ints(shape))),
    "Flatten": lambda x, axis=1: x.reshape(math.prod(x.shape[:axis]), -1),
    "Gather": lambda x, indices, axis=0: x[(slice(None),) * (axis % x.ndim) + (indices,)],
    "Gelu": lambda x, approximate=b"none": F.gelu(x, approximate=approximate.decode()),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean((2, 3), keepdim=True),
    "Identity": lambda x: x,
    "LayerNormalization": _layer_norm,
    "Linear": lambda x, weight, bias: F.linear(x, weight.T, bias),  # a fused MatMul and Add
    "MatMul": torch.matmul,
    "MaxPool": _max_pool,
    "Mul": torch.mul,
    "Not": torch.logical_not,
    "PRelu": lambda x, slope: F.prelu(x, slope.reshape(-1)),
    "Pow": torch.pow,
    "ReduceL2": _reduction(torch.linalg.vector_norm),
    "ReduceMean": _reduction(torch.mean),
    "Relu": torch.relu,
    "Reshape": _reshape,
    "Shape": lambda x, start=0, end=None: torch.tensor(x.shape[start:end]),
    "Sigmoid": torch.sigmoid,
    "Sin": torch.sin,
    "Slice": _slice,
    "Softmax": lambda x, axis=-1: x.softmax(axis),
    "Split": lambda x, split, axis=0: x.split(_ints(split), axis),
    "Sqrt": torch.sqrt,
    "Squeeze": lambda x, axes=None: x.squeeze() if axes is None else x.squeeze(_ints(axes)),
    "Sub": torch.sub,
    "Transpose": lambda x, perm: x.permute(perm),
    "Unsqueeze": _unsqueeze,
}
