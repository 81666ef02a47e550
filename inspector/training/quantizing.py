"""An int8 copy of a detector, which a CPU runs about half again as fast."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx

from inspector.findings import Pixels
from inspector.vision import runtime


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
        nodes = onnx.load(folded).graph.node
        convolutions = [index for index, node in enumerate(nodes) if node.op_type == "Conv"]
        feeds_relu = {node.input[0] for node in nodes if node.op_type in ("Relu", "Add")}
        hidden = [
            node.name
            for node in nodes[convolutions[0] + 1 : convolutions[-1]]
            if node.op_type in ("Relu", "Resize")
            or (node.op_type in ("Conv", "Add") and node.output[0] in feeds_relu)
            or (node.op_type == "Add" and "/up/" in node.name)
        ]
        logging.disable(logging.WARNING)  # it advises the folding that was just done
        try:
            quantization.quantize_static(
                folded,
                quantized,
                _Batches(batches),
                nodes_to_quantize=hidden,
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # 8-bit weights overflow on a CPU without VNNI
                extra_options={"CalibMovingAverage": True},
            )
        finally:
            logging.disable(logging.NOTSET)
        return quantized.read_bytes()
