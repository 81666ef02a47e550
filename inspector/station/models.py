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

    def roll_back(self, task: ModelTask | None = None, version: str | None = None) -> ModelTask:
        """Undo the last swap, or the last of `task`; with `version`, only if that is in use."""
        with self._changing:
            swaps = self._folder.choices.swaps
            if not (places := [i for i, swap in enumerate(swaps) if task in (None, swap.task)]):
                which = f"{task} model" if task else "model"
                raise UnusableError(f"No {which} has been swapped in, so none can be rolled back.")
            last = places[-1]
            undone, kept = swaps[last], swaps[:last] + swaps[last + 1 :]
            in_use = self.inspector.vision.versions.get(undone.task) if self.inspector else None
            if version not in (None, in_use):
                raise UnusableError(f"The {undone.task} model in use is not {version}.")
            self._use(self._warmed_up(self._settings(kept)), kept)
            if undone not in kept:
                undone.path(self._folder.path).unlink(missing_ok=True)
            return undone.task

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
