"""One ONNX model, checked and ready to run."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inspector.errors import UnusableError
from inspector.findings import Pixels
from inspector.vision import runtime
from inspector.vision.description import OUTPUTS, Description, Task
from inspector.vision.polar import RAYS, STEPS
from inspector.vision.settings import VisionSettings

MAX_MODEL_BYTES = 1_000_000_000
ALIGN_PX = 32
"""A model of free input size takes multiples of this."""
MAX_SIDE_PX = 4096
"""And no more than this on either side."""
_GPU_BATCH = {Task.RIMS: 64, Task.HOLE_MASK: 16}

Outputs = list[NDArray[np.float32]]


class Network:
    def __init__(self, path: Path, tasks: Collection[Task], settings: VisionSettings) -> None:
        self.path = path
        model = _read(path)
        self.version = hashlib.sha256(model).hexdigest()[:12]
        self._open_on_cpu(model, settings)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.description = Description.from_metadata(metadata, path)
        self.task = self.description.task
        if self.task not in tasks:
            raise UnusableError(f"{path}: its task is {self.task}; expected {' or '.join(tasks)}")
        self.tile_hw = self._check_signature()
        self._batch = 32 if self.task is Task.RIMS else 1
        self.provider = runtime.CPU
        if (wanted := runtime.choose_provider(settings.device)) != runtime.CPU:
            self._move_to_gpu(model, wanted, settings)
        if self.description.int8 and settings.int8 and not self.on_gpu:
            self._open_on_cpu(self.description.int8, settings)
        self._check_outputs()

    @property
    def on_gpu(self) -> bool:
        return self.provider != runtime.CPU

    def run(self, images: Pixels) -> Outputs:
        """The outputs for n x height x width images, joined along n."""
        batches = range(0, len(images), self._batch)
        results = [self._run_batch(images[first : first + self._batch]) for first in batches]
        if len(results) == 1:
            return results[0]
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]

    def _run_batch(self, images: Pixels) -> Outputs:
        count = len(images)
        if self.on_gpu and count < self._batch:  # a new shape costs far more than idle rows
            images = np.pad(images, ((0, self._batch - count), (0, 0), (0, 0)))
        binding = self._session.io_binding()
        binding.bind_cpu_input("pixels", np.ascontiguousarray(images[:, None]))
        for name in OUTPUTS[self.task]:
            binding.bind_output(name)
        self._session.run_with_iobinding(binding)
        outputs = [output[:count] for output in binding.copy_outputs_to_cpu()]
        # Scores that are not numbers pass no threshold, and the panel would look flawless.
        if not np.isfinite(outputs[0].max()):
            raise ArithmeticError(f"{self.path}: the model gave values that are not numbers")
        return outputs

    def _open_on_cpu(self, model: bytes, settings: VisionSettings) -> None:
        try:
            self._session = runtime.open_session(model, [runtime.CPU], settings.threads)
        except Exception as error:  # the library's errors share no base class
            raise UnusableError(f"{self.path}: not a usable ONNX model: {error}") from error

    def _check_signature(self) -> tuple[int, int] | None:
        """The fixed height and width of the input, if it has them."""
        inputs = [(put.name, put.type, put.shape) for put in self._session.get_inputs()]
        outputs = [put.name for put in self._session.get_outputs()]
        size: list[Any] = inputs[0][2][2:] if inputs else []
        fixed = all(isinstance(side, int) for side in size)
        sides = f"{RAYS} x {STEPS}" if self.task is Task.RIMS else "height x width"
        if (
            [(name, kind, len(shape), shape[1:2]) for name, kind, shape in inputs]
            != [("pixels", "tensor(uint8)", 4, [1])]
            or not set(OUTPUTS[self.task]) <= set(outputs)
            or (self.task is Task.RIMS and size != [RAYS, STEPS])
            or (self.task is Task.HOLE_MASK and not fixed)
        ):
            raise UnusableError(
                f"{self.path}: expected one input `pixels` (uint8, n x 1 x {sides}) and the "
                f"outputs {list(OUTPUTS[self.task])}; found inputs {inputs} and outputs {outputs}"
            )
        if fixed and self.description.tile_overlap_px > min(size) // 2:
            raise UnusableError(f"{self.path}: tile_overlap_px is more than half of {size}")
        return (size[0], size[1]) if fixed else None

    def _check_outputs(self) -> None:
        height, width = self.tile_hw or (ALIGN_PX * 2, ALIGN_PX * 2)
        try:
            outputs = self.run(np.full((1, height, width), 128, np.uint8))
        except Exception as error:
            raise UnusableError(f"{self.path}: a trial run failed: {error}") from error
        found = [output.shape for output in outputs]
        cells = found[0][1:2]
        boxes = [(1, *cells, len(self.description.classes)), (1, *cells, 4), (1, *cells, 2)]
        other = {Task.HOLE_MASK: [(1, height, width)], Task.RIMS: [(1, RAYS, STEPS), (1,)]}
        if found != (expected := other.get(self.task, boxes)):
            raise UnusableError(f"{self.path}: expected outputs of {expected}; found {found}")

    def _move_to_gpu(self, model: bytes, wanted: str, settings: VisionSettings) -> None:
        batch = _GPU_BATCH.get(self.task, 1)
        shapes = (
            (batch, 1, *(self.tile_hw or (ALIGN_PX, ALIGN_PX))),
            (batch, 1, *(self.tile_hw or (MAX_SIDE_PX, MAX_SIDE_PX))),
        )
        half = settings.half_precision and self.task is not Task.RIMS
        # An engine is good only for the model, precision and runtime that built it.
        cache = settings.engine_cache / f"{self.version}-{half:d}-{runtime.runtime_version()}"
        try:
            if half and wanted == runtime.CUDA:
                model = runtime.to_half_precision(model)
            if wanted == runtime.TENSORRT:
                cache.mkdir(parents=True, exist_ok=True)
            providers = runtime.gpu_providers(wanted, half, shapes, cache)
            session = runtime.open_session(model, providers, settings.threads)
            provider, trouble = session.get_providers()[0], "ONNX Runtime fell back"
        except Exception as error:
            session, provider, trouble = None, runtime.CPU, str(error)
        if provider != wanted and settings.device != "auto":
            raise UnusableError(
                f'vision.device is "{settings.device}", but {self.path.name} would run on '
                f"{provider} ({trouble}). Check the NVIDIA driver and install the `cuda` extra, "
                'or set device = "auto"'
            )
        if provider != runtime.CPU:
            self._session, self.provider, self._batch = session, provider, batch


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise UnusableError(f"{path}: larger than the limit of {MAX_MODEL_BYTES:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise UnusableError(f"{path}: {error.strerror}") from error
