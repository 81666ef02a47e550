import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import tomli_w
from pypylon import pylon

from inspector.acquisition.camera_settings import CameraSettings
from inspector.cli.main import main
from inspector.findings import Scale
from inspector.parts.files import save_template
from inspector.simulation.belt import Belt
from inspector.simulation.racer import SimulatedRacer
from inspector.simulation.soak.plan import PART

CAMERA = {"serial_number": "simulated", "width_px": 256, "max_length_mm": 700}


@dataclass
class Bench:
    """A station's files and its simulated racer, for commands to be run against."""

    folder: Path
    belt: Belt
    racer: SimulatedRacer
    capsys: pytest.CaptureFixture
    connections: int = 0

    def connect(self, serial_number):
        self.connections += 1
        return self.racer.connect()

    def config(self, **changes):
        sections = {
            "data_dir": "data",
            "geometry": {"mm_per_px": 0.4, "face": "top", "mirrored": False},
            "camera": CAMERA,
            "parts": {"library": "parts"},
            "vision": {"device": "cpu", "threads": 1},
        }
        for key, change in changes.items():
            if isinstance(change, dict):
                change = {
                    k: v for k, v in (sections.get(key, {}) | change).items() if v is not None
                }
            sections[key] = change
        path = self.folder / "station.toml"
        path.write_text(tomli_w.dumps({k: v for k, v in sections.items() if v is not None}))
        return path

    def run(self, *arguments, **changes):
        """The command's exit status, output and messages."""
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:  # noqa: PT012
            words = ["inspector", *arguments, "--config", self.config(**changes)]
            patch.setattr(sys, "argv", [str(word) for word in words])
            main()
        return ended.value.code, *self.capsys.readouterr()


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    belt = Belt(CameraSettings(**CAMERA), Scale(0.4, 0.4))
    bench = Bench(tmp_path, belt, SimulatedRacer(belt), capsys)
    (tmp_path / "parts").mkdir()
    save_template(PART, tmp_path / "parts" / "part.toml")
    # No command may search the network for a camera, or slow the rest of the tests down.
    monkeypatch.setattr(pylon, "TlFactory", None)
    monkeypatch.setattr("inspector.acquisition.racer.find_camera", bench.connect)
    monkeypatch.setattr(os, "nice", lambda _: None)
    return bench
