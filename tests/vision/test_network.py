import subprocess
import sys

import numpy as np
import onnx
import pytest

from inspector.errors import UnusableError
from inspector.findings import DefectKind, Scale
from inspector.parts.template import Material
from inspector.simulation.provider_check import compare_with_cpu, difference
from inspector.simulation.rendering.panel import Blemish, render_panel
from inspector.simulation.rendering.parts import random_part
from inspector.vision import runtime
from inspector.vision.engine import Vision
from inspector.vision.settings import SHIPPED, VisionSettings
from inspector.vision.trial import require_working

HAS_GPU = bool(runtime.gpu_candidates("auto"))


def edited(tmp_path, edit):
    model = onnx.load(SHIPPED / "defects.onnx")
    edit(model)
    onnx.save(model, tmp_path / "edited.onnx")
    return VisionSettings(device="cpu", int8=False, defects=tmp_path / "edited.onnx")


def with_metadata(**values):
    def edit(model):
        for entry in model.metadata_props:
            entry.value = values.get(entry.key.removeprefix("inspector."), entry.value)

    return edit


def float_input(model):
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT


def broken_weights(model):
    weights = next(t for t in reversed(model.graph.initializer) if t.name.endswith("head.1.bias"))
    weights.raw_data = np.full(weights.dims, np.nan, np.float32).tobytes()


def spoilt_output(name, value):
    """Adds `value` to the last entry of each cell, and leaves the other outputs sound."""

    def edit(model):
        maker = next(node for node in model.graph.node if name in node.output)
        maker.output[0] = "sound"
        last = next(put for put in model.graph.output if put.name == name)
        added = np.zeros(last.type.tensor_type.shape.dim[-1].dim_value or 1, np.float32)
        added[-1] = value
        model.graph.initializer.append(onnx.numpy_helper.from_array(added, "added"))
        model.graph.node.append(onnx.helper.make_node("Add", ["sound", "added"], [name]))

    return edit


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda model: model.ClearField("metadata_props"),
            "no metadata. Expected inspector.format",
        ),
        (float_input, r"expected one input `pixels` \(uint8"),
        (with_metadata(format="2"), "format: Input should be 1"),
        (with_metadata(classes='["scratch"]'), "scratch"),
        (with_metadata(classes='["crack"]', thresholds="[0.5]"), "expected outputs"),
        (with_metadata(task="defects"), "is not JSON"),
        (broken_weights, "not numbers"),
        (spoilt_output("scores", -np.inf), "not numbers"),
        (spoilt_output("reach", np.nan), "not numbers"),
        (spoilt_output("centres", np.inf), "not numbers"),
    ],
)
def test_a_wrong_model_is_refused_with_what_is_expected(tmp_path, edit, message):
    with pytest.raises(UnusableError, match=rf"edited\.onnx.*{message}"):
        Vision(edited(tmp_path, edit))


def test_a_file_that_is_no_model_or_is_for_another_task_is_refused(tmp_path):
    (tmp_path / "text.onnx").write_text("hello")
    for path, message in [
        (tmp_path / "text.onnx", "not a usable ONNX model"),
        (tmp_path / "absent.onnx", "No such file"),
        (SHIPPED / "rims.onnx", "its task is rims; expected defects"),
    ]:
        with pytest.raises(UnusableError, match=message):
            Vision(VisionSettings(defects=path))


def test_a_blind_model_is_told_from_the_shipped_one(vision, tmp_path):
    require_working(vision)
    blind = Vision(edited(tmp_path, with_metadata(thresholds=str([0.9999] * len(DefectKind)))))
    with pytest.raises(UnusableError, match="neither a crack nor a knot"):
        require_working(blind)


@pytest.mark.parametrize("role", ["map", "edges"])
def test_a_blind_map_or_edge_model_is_refused(tmp_path, role):
    model = onnx.load(SHIPPED / f"{role}.onnx")
    for tensor in model.graph.initializer:
        if ".filters." in tensor.name:
            tensor.raw_data = bytes(len(tensor.raw_data))
    onnx.save(model, tmp_path / "blind.onnx")
    with pytest.raises(UnusableError, match="do not outline a board"):
        require_working(
            Vision(VisionSettings(device="cpu", int8=False, **{role: tmp_path / "blind.onnx"}))
        )


def test_the_shipped_models_are_small_and_credit_their_data(vision):
    for network in (vision.holes, vision.rims, vision.defects, vision.map, vision.edges):
        assert network.path.stat().st_size < 8_000_000
        assert "Kodytek" in network.description.provenance
    assert set(vision.thresholds) == set(DefectKind)


def test_telemetry_is_off_before_the_runtime_loads():
    watch = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', None)\n"
        "sys.addaudithook(lambda event, args: event == 'import' and args[0] == 'onnxruntime'"
        " and print(os.environ.get('ORT_DISABLE_TELEMETRY')))\n"
        "import inspector.vision.engine"
    )
    assert subprocess.check_output([sys.executable, "-c", watch], text=True).strip() == "1"


@pytest.mark.skipif(HAS_GPU, reason="this machine has a GPU")
@pytest.mark.parametrize("device", ["cuda", "tensorrt"])
def test_a_demanded_gpu_never_falls_back_to_the_cpu(device, tmp_path, capfd):
    with pytest.raises(UnusableError, match=f'is "{device}", but holes.onnx does not run on'):
        Vision(VisionSettings(device=device, engine_cache=tmp_path))
    assert capfd.readouterr().out == ""


def test_half_precision_and_the_gpus_padded_shapes_change_nothing(tmp_path):
    """What the GPU path does to models and inputs, computed on the CPU."""
    for name in ("holes.onnx", "defects.onnx"):
        (tmp_path / name).write_bytes(runtime.to_half_precision((SHIPPED / name).read_bytes()))
    paths = {"holes": tmp_path / "holes.onnx", "defects": tmp_path / "defects.onnx"}
    halved = Vision(VisionSettings(device="cpu", int8=False, **paths))
    for network in (halved.holes, halved.rims, halved.defects):
        network.provider = runtime.CUDA
    scale, part = (
        Scale(0.25, 0.25),
        random_part(np.random.default_rng(2), 200, 120, 5, Material.SOLID_WOOD),
    )
    pixels = render_panel(part, scale, 2, defects=[Blemish(DefectKind.CRACK, 100, 60, 80)]).pixels
    exact = Vision(VisionSettings(device="cpu", int8=False))
    rims, defects = reference = exact.survey(scale).finish(pixels)
    assert difference(halved.survey(scale).finish(pixels), reference) is None
    assert difference((rims[1:], defects), reference) == "4 holes found, where the CPU finds 5"
    assert "defects found" in difference((rims, []), reference)


@pytest.mark.skipif(not HAS_GPU, reason="this machine has no NVIDIA GPU")
@pytest.mark.parametrize("half_precision", [False, True])
def test_the_gpu_agrees_with_the_cpu(half_precision):
    assert compare_with_cpu(VisionSettings(device="cuda", half_precision=half_precision)) is None
