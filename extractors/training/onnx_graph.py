"""Write a network's modules as fused int8 ONNX operators.

Initializers keep the names of the network's parameters, so `dequantize_weights` can restore them.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from extractors.training.network import LAYER_NORM_EPSILON

FUSED_OPERATORS = frozenset({"DynamicQuantizeMatMul", "Gelu", "QAttention"})
FUSED_DOMAIN = "com.microsoft"
SCALE_SUFFIX = ".scale"
# Seven bits keep the paired u8 × s8 products of AVX2 from saturating on CPUs without VNNI.
MATRIX_LIMIT = 63
TABLE_LIMIT = 127


class GraphBuilder:
    """Collects nodes and initializers; each method returns the name of its output."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        self.weights = {name: tensor.detach().float().cpu().numpy() for name, tensor in weights.items()}
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[TensorProto] = []

    def add_node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{operator}_{len(self.nodes)}"
        domain = FUSED_DOMAIN if operator in FUSED_OPERATORS else None
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def add_initializer(self, name: str, array: NDArray[Any]) -> str:
        self.initializers.append(numpy_helper.from_array(array, name))
        return name

    def add_integers(self, values: int | list[int]) -> str:
        return self.add_initializer(f"constant_{len(self.initializers)}", np.array(values, np.int64))

    def add_parameter(self, name: str) -> str:
        return self.add_initializer(name, self.weights[name]) if name in self.weights else ""

    def add_quantized_parameter(self, name: str, is_matrix: bool) -> tuple[str, str]:
        """Add int8 values and one scale for each row. A matrix is stored transposed; a table's scales are a column."""
        weight = self.weights[name]
        scale = np.maximum(np.abs(weight).max(1, keepdims=True), 1e-8) / (MATRIX_LIMIT if is_matrix else TABLE_LIMIT)
        values = np.rint(weight / scale).astype(np.int8)
        if is_matrix:
            values, scale = values.T, scale[:, 0]
        return self.add_initializer(name, values), self.add_initializer(name + SCALE_SUFFIX, scale)

    def add_slice(self, tensor: str, start: int, end: int, axis: int) -> str:
        return self.add_node("Slice", tensor, *(self.add_integers([value]) for value in (start, end, axis)))

    def add_unsqueeze(self, tensor: str, axis: int) -> str:
        return self.add_node("Unsqueeze", tensor, self.add_integers([axis]))

    def add_squeeze(self, tensor: str, output: str = "") -> str:
        return self.add_node("Squeeze", tensor, self.add_integers([0]), output=output)

    def add_float_cast(self, tensor: str) -> str:
        return self.add_node("Cast", tensor, to=TensorProto.FLOAT)

    def add_range(self, length: str) -> str:
        return self.add_node("Range", self.add_integers(0), length, self.add_integers(1))

    def add_row_indexes(self, tensor: str) -> str:
        return self.add_range(self.add_node("Gather", self.add_node("Shape", tensor), self.add_integers(0)))

    def add_lookup(self, module: str, indexes: str) -> str:
        values, scale = self.add_quantized_parameter(f"{module}.weight", is_matrix=False)
        rows = self.add_float_cast(self.add_node("Gather", values, indexes))
        return self.add_node("Mul", rows, self.add_node("Gather", scale, indexes))

    def add_linear(self, module: str, tensor: str, output: str = "") -> str:
        values, scale = self.add_quantized_parameter(f"{module}.weight", is_matrix=True)
        bias = self.add_parameter(f"{module}.bias")
        return self.add_node("DynamicQuantizeMatMul", tensor, values, scale, "", bias, output=output)

    def add_gelu_linear(self, module: str, tensor: str) -> str:
        return self.add_node("Gelu", self.add_linear(module, tensor))

    def add_norm(self, module: str, *summands: str) -> str:
        """Normalise one tensor, or the sum of two."""
        # On a CPU, these two operators are five times as fast as the fused SkipLayerNormalization.
        tensor = summands[0] if len(summands) == 1 else self.add_node("Add", *summands)
        parameters = (self.add_parameter(f"{module}.{name}") for name in ("weight", "bias"))
        return self.add_node("LayerNormalization", tensor, *parameters, epsilon=LAYER_NORM_EPSILON)

    def add_attention(self, layer: str, tensor: str, head_count: int) -> str:
        names = [f"{layer}.{name}" for name in ("quantized", "scale", "zero_point")]
        self.nodes.append(helper.make_node("DynamicQuantizeLinear", [tensor], names))
        values, scale = self.add_quantized_parameter(f"{layer}.attention_input.weight", is_matrix=True)
        bias = self.add_parameter(f"{layer}.attention_input.bias")
        context = self.add_node(
            "QAttention", names[0], values, bias, names[1], scale, "", names[2], num_heads=head_count
        )
        return self.add_linear(f"{layer}.attention_output", context)

    def add_feed_forward(self, layer: str, tensor: str) -> str:
        return self.add_linear(
            f"{layer}.feed_forward_output", self.add_gelu_linear(f"{layer}.feed_forward_input", tensor)
        )

    def write_model(self, path: Path, input_types: dict[str, int], output_names: tuple[str, ...]) -> None:
        inputs = [helper.make_tensor_value_info(name, element_type, None) for name, element_type in input_types.items()]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in output_names]
        graph = helper.make_graph(self.nodes, path.stem, inputs, outputs, self.initializers)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED_DOMAIN, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def dequantize_weights(path: Path) -> dict[str, Tensor]:
    """Return the initializers of the ONNX file at `path`, with int8 ones restored to float parameters."""
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    for name, array in arrays.items():
        if (scale := arrays.get(name + SCALE_SUFFIX)) is not None:
            arrays[name] = (array * scale).T if scale.ndim == 1 else array * scale
    return {name: torch.tensor(array) for name, array in arrays.items()}
