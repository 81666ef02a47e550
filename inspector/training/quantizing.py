"""An int8 copy of a network, which a CPU runs from half again to three times as fast."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx

from inspector.findings import Pixels
from inspector.vision import runtime

_LAYERS = ("Conv", "Relu", "Add", "Resize")


class _Batches:
    def __init__(self, batches: Iterable[Pixels]) -> None:
        self._feeds = ({"pixels": batch} for batch in batches)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def int8_copy(model: Path, batches: Iterable[Pixels]) -> bytes:
    """`batches` show the range of each layer. The first and last layers stay in fp32."""
    from onnxruntime import quantization  # after `runtime`, which turns telemetry off

    with tempfile.TemporaryDirectory() as folder:
        folded, quantized = Path(folder) / "folded.onnx", Path(folder) / "int8.onnx"
        runtime.fold_constants(model, folded)
        logging.disable(logging.WARNING)  # it advises the folding that was just done
        try:
            quantization.quantize_static(
                folded,
                quantized,
                _Batches(batches),
                nodes_to_quantize=_hidden_nodes(onnx.load(folded).graph),
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # 8-bit weights overflow on a CPU without VNNI
                extra_options={"CalibMovingAverage": True},
            )
        finally:
            logging.disable(logging.NOTSET)
        return quantized.read_bytes()


def _hidden_nodes(graph: onnx.GraphProto) -> list[str]:
    """Those between the first activation and the inputs of the last convolutions."""
    first = next(index for index, node in enumerate(graph.node) if node.op_type == "Relu")
    hidden, features = [], set()
    for node in reversed(graph.node[first:]):
        if node.output[0] in features and node.op_type in _LAYERS:
            hidden.append(node.name)
            features.update(node.input)
        elif node.op_type == "Conv":
            features.add(node.input[0])
    return hidden
