"""The models in use: the config's, overlaid by those that were swapped in since."""

import hashlib
import logging
import threading
from pathlib import Path

from inspector.calibration.model import Geometry
from inspector.errors import UnusableError
from inspector.inspection.pipeline import Inspector
from inspector.station.config import LineConfig
from inspector.station.data_folder import DataFolder, Swap, with_swaps
from inspector.station.status import ModelTask
from inspector.vision.engine import Vision
from inspector.vision.settings import VisionSettings
from inspector.vision.trial import require_working
from inspector.whole_file import write_whole

_log = logging.getLogger(__name__)


class Models:
    def __init__(self, config: LineConfig, geometry: Geometry, folder: DataFolder) -> None:
        self._config, self._geometry, self._folder = config, geometry, folder
        self._changing = threading.Lock()
        self.inspector: Inspector | None = None
        """None until `load` has warmed the models up."""

    def load(self) -> Inspector:
        with self._changing:
            vision = self._warmed_up(self._settings(self._folder.choices.swaps))
            self.inspector = Inspector(vision, self._geometry, self._config.grading)
            return self.inspector

    def swap(self, task: ModelTask, path: Path) -> None:
        with self._changing:
            swaps = self._folder.choices.swaps
            vision = self._warmed_up(self._settings(swaps).model_copy(update={task.value: path}))
            # Our own copy, so that nothing can overwrite the model that a restart will load.
            content = path.read_bytes()
            swap = Swap(task=task, file=f"{task}-{hashlib.sha256(content).hexdigest()[:16]}.onnx")
            write_whole(swap.path(self._folder.path), content)
            self._use(vision, (*swaps, swap))

    def roll_back(self) -> None:
        with self._changing:
            if not (swaps := self._folder.choices.swaps):
                raise UnusableError("No model has been swapped in, so none can be rolled back.")
            self._use(self._warmed_up(self._settings(swaps[:-1])), swaps[:-1])
            if swaps[-1] not in swaps[:-1]:
                swaps[-1].path(self._folder.path).unlink(missing_ok=True)

    def _use(self, vision: Vision, swaps: tuple[Swap, ...]) -> None:
        self._folder.choose(swaps=swaps)
        if self.inspector:
            self.inspector.vision = vision
        _log.info("models changed", extra={"versions": vision.versions})

    def _settings(self, swaps: tuple[Swap, ...]) -> VisionSettings:
        return with_swaps(self._config.vision, self._folder.path, swaps)

    def _warmed_up(self, settings: VisionSettings) -> Vision:
        vision = Vision(settings)
        try:
            vision.warm_up(self._config.camera.width_px, self._geometry.scale)
        except Exception as error:  # A model is foreign code, and can fail in any way.
            raise UnusableError(f"The models load, but fail on a test image: {error}") from error
        require_working(vision)
        return vision
