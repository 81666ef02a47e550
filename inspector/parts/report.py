"""What the `templates` commands say about a file, as JSON or for a reader."""

import json
from pathlib import Path
from typing import Any

from inspector.parts.part_file import PartFile, printable
from inspector.parts.template import Face, Template


def as_json(path: Path, file: PartFile) -> str:
    part, *others = file.templates
    report: dict[str, Any] = part.model_dump(mode="json") | {
        "file": printable(str(path)),
        "file_format": file.format,
        "other_hand": others[0].name if others else None,
        "edge_bores": file.edge_bores,
        "warnings": file.warnings,
    }
    return json.dumps(report)


def refusal_as_json(path: Path, message: str) -> str:
    return json.dumps({"file": printable(str(path)), "error": printable(message)})


def summary(path: Path, file: PartFile) -> str:
    part, *others = file.templates
    size = " x ".join(f"{v:g}" for v in (part.length_mm, part.width_mm, part.thickness_mm) if v)
    top, bottom = (len(part.holes_seen_from(face)) for face in Face)
    lines = [
        f"{path}: {part.name}, {size} mm; holes: {len(part.holes)} ({top} seen from the top, "
        f"{bottom} from below); areas: {len(part.areas)}; edge bores left out: {file.edge_bores}",
        *(f"  also makes the other hand, {other.name}" for other in others),
        *(f"  warning: {warning}" for warning in file.warnings),
    ]
    return printable("\n".join(lines))


def details(part: Template) -> str:
    facts = part.model_dump(mode="json", include={"material", "grade", "exposure_us", "version"})
    lines = [
        "  " + _listed(facts),
        "  tolerances: " + _listed(part.tolerances.model_dump()),
        f"\n{'hole':>6}{'x_mm':>10}{'y_mm':>10}{'diameter_mm':>13}{'depth_mm':>10}  face",
    ]
    for number, hole in enumerate(part.holes, 1):
        depth = f"{hole.depth_mm:g}" if hole.depth_mm else "-"
        own = _listed(hole.tolerances.model_dump()) if hole.tolerances else ""
        lines.append(
            f"{number:>6}{hole.x_mm:>10.2f}{hole.y_mm:>10.2f}{hole.diameter_mm:>13.2f}"
            f"{'through' if part.is_drilled_through(hole) else depth:>10}  {hole.face:<8}{own}"
        )
    return printable("\n".join(line.rstrip() for line in lines))


def _listed(values: dict[str, Any]) -> str:
    return ", ".join(f"{key} {value}" for key, value in values.items() if value)
