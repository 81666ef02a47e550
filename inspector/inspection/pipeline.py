"""The one pipeline from pixels to a result. A file is a scan whose rows have all arrived."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from inspector.calibration.model import Geometry
from inspector.errors import NotInspectableError
from inspector.findings import Pixels
from inspector.inspection.second_look import look_again
from inspector.judgement.grading import GradingSettings
from inspector.judgement.identification import identify
from inspector.judgement.measurement import Measurement
from inspector.judgement.part_index import PartIndex
from inspector.judgement.result import Result
from inspector.judgement.rules import Evidence, Rules, require_measurable
from inspector.judgement.teaching import teach
from inspector.judgement.verdict import judge
from inspector.observation import Observation, View
from inspector.parts.catalogue import Catalogue
from inspector.parts.template import Material, Template
from inspector.parts.validation import problem_in
from inspector.reasons import Cause, Reason
from inspector.vision.engine import Vision

_log = logging.getLogger(__name__)


class Inspector:
    def __init__(
        self, vision: Vision, geometry: Geometry, grading: GradingSettings | None = None
    ) -> None:
        self.vision = vision
        """May be replaced at any time: a panel keeps the models that it began with."""
        self.geometry = geometry
        self.grading = grading or GradingSettings()
        self._index: PartIndex | None = None

    def begin(self, part: Template | Catalogue) -> "Inspection":
        """Start on a panel that should be `part`, or that is to be identified in a catalogue."""
        return Inspection(self, part)

    def inspect(self, pixels: Pixels, part: Template | Catalogue) -> Result:
        return self.begin(part).finish(pixels)

    def index(self, catalogue: Catalogue) -> PartIndex:
        """A large library takes seconds the first time, so call this before the line arms."""
        index = self._index
        if index is None or index.catalogue is not catalogue:
            index = self._index = PartIndex(catalogue, self.geometry, index)
        return index

    def rules_for(self, part: Template) -> Rules:
        """Raises NotInspectableError if this station cannot judge the part."""
        return Rules.of(part, self.geometry, self.grading)

    def view(self, pixels: Pixels, *, surface: bool) -> View:
        """What is on a panel that is not to be judged."""
        scale, thresholds = self.geometry.scale, self.grading.min_scores
        return self.vision.survey_panel(scale, surface=surface, thresholds=thresholds).view(pixels)

    def teach(self, pixels: Pixels, known: Template) -> Template:
        """The template of a good panel, with the name, material and thickness of `known`."""
        # Only the surface model tells a worm hole from a drilled one.
        view = self.view(pixels, surface=known.material == Material.SOLID_WOOD)
        part = teach(Measurement.of(view, self.geometry, known.thickness_mm), known)
        require_measurable(part, self.geometry)
        if problem := problem_in(part) or self._first_reason(pixels, view, part):
            raise NotInspectableError(
                Cause.NO_OUTLINE,
                f"the panel would not pass its own template ({problem}); clean the panel and the "
                "belt, or import the part's drilling program",
            )
        return part

    def _first_reason(self, pixels: Pixels, view: View, part: Template) -> str | None:
        """Why the panel fails the part, its surface aside."""
        self.geometry.require_thickness(part)
        rules = Rules(part=part, geometries=(self.geometry,), surface_limits=None)
        result = judge(Observation(views=(view,)), rules)
        if (again := look_again(self.vision, pixels, self.geometry.scale, view, result)) != view:
            result = judge(Observation(views=(again,)), rules)
        return result.reasons[0].message if result.reasons else None


class Inspection:
    """One panel. No method raises: whatever goes wrong makes the result `not_inspected`."""

    def __init__(self, inspector: Inspector, part: Template | Catalogue) -> None:
        self._inspector = inspector
        self._vision = inspector.vision
        self._geometry = inspector.geometry
        self._part = part if isinstance(part, Template) else None
        self.evidence: Evidence | None = None
        """What the result was judged on, if it came to that."""
        self._obstacle: Reason | None = None
        self._timings_ms: dict[str, float] = defaultdict(float)
        with self._guard():
            self._target: Rules | PartIndex
            if isinstance(part, Template):
                self._target, parts = inspector.rules_for(part), [part]
            else:
                self._target, parts = inspector.index(part), list(part.templates.values())
            self._survey = self._vision.survey_panel(
                self._geometry.scale,
                surface=any(part.material == Material.SOLID_WOOD for part in parts),
                thresholds=inspector.grading.min_scores,
            )

    def advance(self, pixels: Pixels) -> None:
        """Work on the rows that have arrived so far."""
        if self._obstacle is None:
            with self._guard(), self._timed("networks"):
                self._survey.advance(pixels)

    def finish(self, pixels: Pixels) -> Result:
        if self._obstacle is None:
            with self._guard():
                return self._stamped(self._inspected(pixels), pixels)
        assert self._obstacle is not None
        name = self._part.name if self._part else None
        return self._stamped(Result.not_inspected(self._obstacle, name), pixels)

    def _inspected(self, pixels: Pixels) -> Result:
        with self._timed("networks"):
            view = self._survey.view(pixels)
        result = self._judged(view)
        if result.panel and result.reasons:
            with self._timed("second_look"):
                again = look_again(self._vision, pixels, self._geometry.scale, view, result)
            if again != view:
                # Identified anew: only a faultless panel is held against its part's siblings.
                result = self._judged(again)
        return result.model_copy(update={"specks_px": view.specks_px})

    def _judged(self, view: View) -> Result:
        self.evidence = None
        rules = self._target if isinstance(self._target, Rules) else self._identified(view)
        self.evidence = Evidence(observation=Observation(views=(view,)), rules=rules)
        with self._timed("judgement"):
            return judge(self.evidence.observation, rules)

    def _identified(self, view: View) -> Rules:
        assert isinstance(self._target, PartIndex)
        self._part = None
        with self._timed("identification"):
            self._part = identify(self._target, view)
            return self._inspector.rules_for(self._part)

    def _stamped(self, result: Result, pixels: Pixels) -> Result:
        versions = {
            "calibration": self._geometry.calibration.version,
            "grading": self._inspector.grading.version,
            **self._vision.versions,
        }
        if self._part:
            versions["template"] = self._part.version
        return result.model_copy(
            update={
                "scan_size_px": pixels.shape[1::-1],
                "mm_per_px": tuple(self._geometry.scale),
                "versions": versions,
                "timings_ms": {stage: round(ms, 2) for stage, ms in self._timings_ms.items()},
            }
        )

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except NotInspectableError as error:
            self._obstacle = error.reason
        except Exception:
            _log.exception("an inspection failed")
            self._obstacle = Reason(Cause.INTERNAL_ERROR, "the software failed on this panel")

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self._timings_ms[stage] += (time.perf_counter() - started) * 1000
