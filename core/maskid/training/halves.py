"""The upper-lower head: one vector from the top rows of the last feature map, and one from the rest."""

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper, version_converter

from maskid.errors import MaskidError
from maskid.models.recognisers import CROP
from maskid.training.network import Network

OUTPUTS = ("embedding", "upper")  # f_u + f_l, and f_u
HALVES = ("top/", "bottom/")  # what the names of each half's weights start with


def split_head(model: onnx.ModelProto) -> onnx.ModelProto:
    """A copy of a recogniser with the two `OUTPUTS` and a free batch size.

    Everything after the last feature map runs twice, once on each half and with weights of its own. The
    middle row belongs to the upper half. Each vector is weighted by its half's share of the rows, so
    f_u + f_l equals the original embedding where the head is affine (ResNet, MobileFaceNet), and is close to
    it where the head normalises (EdgeFace).
    """
    split = onnx.ModelProto()
    split.CopyFrom(model)
    graph = split.graph
    if tuple(output.name for output in graph.output) == OUTPUTS:
        return split
    head, feature_map, shape, width = _find_head(model)
    weights = {proto.name: numpy_helper.to_array(proto) for proto in graph.initializer}
    nodes = [node for node in model.graph.node if node not in head]
    middle = (shape[2] + 1) // 2
    for prefix, rows, result in zip(
        HALVES, (slice(0, middle), slice(middle, shape[2])), ("upper", "lower"), strict=True
    ):
        half_nodes, half_weights = _half(head, feature_map, shape, weights, prefix, rows, result)
        nodes += half_nodes
        weights |= half_weights
    nodes.append(helper.make_node("Add", ["upper", "lower"], ["embedding"]))

    read = {name for node in nodes for name in node.input}
    pixels = next(value.name for value in graph.input if value.name not in weights)
    graph.CopyFrom(
        helper.make_graph(
            nodes,
            "upper-lower network",
            [helper.make_tensor_value_info(pixels, onnx.TensorProto.FLOAT, ["n", 3, CROP, CROP])],
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", width]) for name in OUTPUTS],
            [numpy_helper.from_array(array, name) for name, array in weights.items() if name in read],
        )
    )
    split.ir_version = max(split.ir_version, 4)  # older versions list every weight as an input
    return split


def with_standard_input(model: onnx.ModelProto, mean: float, std: float) -> onnx.ModelProto:
    """A recogniser that took (x − mean) / std, made to take (x − 127.5) / 127.5 and to allow slicing."""
    if next(opset.version for opset in model.opset_import if opset.domain in ("", "ai.onnx")) < 10:
        model = version_converter.convert_version(model, 11)
    if (mean, std) == (127.5, 127.5):
        return model
    graph, weights = model.graph, {proto.name for proto in model.graph.initializer}
    pixels = next(value for value in graph.input if value.name not in weights)
    for name, value in (("input/gain", 127.5 / std), ("input/lift", (127.5 - mean) / std)):
        graph.initializer.append(numpy_helper.from_array(np.array(value, np.float32), name))
    graph.node.insert(0, helper.make_node("Mul", ["input/standard", "input/gain"], ["input/scaled"]))
    graph.node.insert(1, helper.make_node("Add", ["input/scaled", "input/lift"], [pixels.name]))
    pixels.name = "input/standard"
    return model


def _find_head(model: onnx.ModelProto) -> tuple[list[onnx.NodeProto], str, torch.Size, int]:
    """The nodes after the last feature map, that map's name and shape, and the embedding's length."""
    with torch.no_grad():
        shapes = {
            name: value.shape for name, value in Network(model).values(torch.zeros(2, 3, CROP, CROP)).items()
        }
    made = [node.output[0] for node in model.graph.node if node.output[0] in shapes]
    maps = [name for name in made if len(shapes[name]) == 4 and min(shapes[name]) > 1]
    if not maps:
        raise MaskidError("This recogniser has no feature map to split into halves. Choose another pack.")
    head, reached = [], {maps[-1]}
    for node in model.graph.node:
        if reached.intersection(node.input):
            head.append(node)
            reached.update(node.output)
    return head, maps[-1], shapes[maps[-1]], shapes[model.graph.output[0].name][-1]


def _half(
    head: list[onnx.NodeProto],
    feature_map: str,
    shape: torch.Size,
    weights: dict[str, np.ndarray],
    prefix: str,
    rows: slice,
    result: str,
) -> tuple[list[onnx.NodeProto], dict[str, np.ndarray]]:
    """A copy of the head that reads only `rows` of the map and writes `result`."""
    share = (rows.stop - rows.start) / shape[2]
    own = {prefix + name: weights[name] for node in head for name in node.input if name in weights}
    own |= {
        f"{prefix}{k}": np.array([v], np.int64) for k, v in (("a", rows.start), ("b", rows.stop), ("axis", 2))
    }
    own[f"{prefix}share"] = np.array(share, np.float32)
    renamed = {feature_map, *(name for node in head for name in node.output), *weights}
    bounds = [f"{prefix}a", f"{prefix}b", f"{prefix}axis"]
    nodes = [helper.make_node("Slice", [feature_map, *bounds], [prefix + feature_map])]
    for original in head:
        node = onnx.NodeProto()
        node.CopyFrom(original)
        node.name = ""
        node.input[:] = [prefix + name if name in renamed else name for name in node.input]
        node.output[:] = [prefix + name for name in node.output]
        nodes.append(node)
    reducers = ("GlobalAveragePool", "ReduceMean", "Conv", "Gemm", "MatMul")
    reducer = next((node for node in nodes if node.op_type in reducers), None)
    if reducer is None:
        raise MaskidError(
            "This recogniser neither pools nor projects its last feature map. Choose another pack."
        )
    if len(reducer.input) > 1 and reducer.op_type != "ReduceMean":
        own[reducer.input[1]] = _rows_of(reducer, own[reducer.input[1]], shape, rows) / np.float32(share)
    nodes.append(helper.make_node("Mul", [nodes[-1].output[0], f"{prefix}share"], [result]))
    return nodes, own


def _rows_of(node: onnx.NodeProto, weight: np.ndarray, shape: torch.Size, rows: slice) -> np.ndarray:
    """The part of a map-sized convolution's or a linear layer's weight that reads `rows`."""
    attributes = {attribute.name: attribute for attribute in node.attribute}
    if node.op_type == "Conv":
        if "kernel_shape" in attributes:
            attributes["kernel_shape"].ints[0] = rows.stop - rows.start
        return weight[:, :, rows]
    transposed = "transB" in attributes and attributes["transB"].i
    by_output = weight if transposed else weight.T
    part = by_output.reshape(-1, *shape[1:])[:, :, rows].reshape(len(by_output), -1)
    return part if transposed else part.T
