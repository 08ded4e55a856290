"""Converts a graph to an ONNX file that needs only standard operations."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from cifar_report.exporting.eight_bits import FEWEST_WEIGHTS, round_some
from cifar_report.exporting.graph import Graph

_OPSET = 17


def convert(graph: Graph) -> bytes:
    import tf2onnx  # it imports TensorFlow, which `graph` must have set up first

    model, _ = tf2onnx.convert.from_function(
        graph.function, graph.function.input_signature, opset=_OPSET, custom_op_handlers={"Erfc": (_erfc, [])}
    )
    # The converter only logs an operation that it does not know, and leaves it in.
    if missing := sorted({node.op_type for node in model.graph.node if not onnx.defs.has(node.op_type)}):
        raise NotImplementedError(f"it has no {', '.join(missing)}")
    for value in [*model.graph.input, *model.graph.output]:
        value.type.tensor_type.shape.dim[0].dim_param = "batch"
    return model.SerializeToString()


def _erfc(graph: Any, node: Any, name: str, arguments: list[Any]) -> None:
    """TensorFlow's GELU uses erfc(x), which is 1 - erf(x)."""
    erf = graph.make_node("Erf", [node.input[0]])
    one = graph.make_const(f"{name}/one", np.ones((), np.float32))
    node.type = "Sub"
    graph.replace_inputs(node, [one.output[0], erf.output[0]])


def shrink(content: bytes, target_bytes: int) -> bytes:
    """The same model, with enough of its weights in 8 bits to reach a size if they can."""
    model = onnx.load_from_string(content)
    graph = model.graph
    axes = {node.input[1]: axis for node in graph.node if (axis := _channel_axis(node)) is not None}
    stored = {tensor.name: tensor for tensor in graph.initializer if tensor.data_type == onnx.TensorProto.FLOAT}
    large = {
        name: (numpy_helper.to_array(tensor), axes[name])
        for name, tensor in stored.items()
        if name in axes and np.prod(tensor.dims) >= FEWEST_WEIGHTS
    }
    for name, (integers, scales) in round_some(large, len(content) - target_bytes).items():
        stored[name].CopyFrom(numpy_helper.from_array(integers, f"{name}/int8"))
        graph.initializer.append(numpy_helper.from_array(scales, f"{name}/scales"))
        # Not DequantizeLinear, after which ONNX Runtime may round the activations too.
        cast = helper.make_node("Cast", [f"{name}/int8"], [f"{name}/float"], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, cast)
        graph.node.insert(1, helper.make_node("Mul", [f"{name}/float", f"{name}/scales"], [name]))
    return model.SerializeToString()


def _channel_axis(node: Any) -> int | None:
    """The axis of the output channels in an operation's second input, if that is where it has weights."""
    is_transposed = any(attribute.name == "transB" and attribute.i for attribute in node.attribute)
    if node.op_type == "Conv" or is_transposed:
        return 0
    return -1 if node.op_type in ("MatMul", "Gemm", "Einsum") else None
