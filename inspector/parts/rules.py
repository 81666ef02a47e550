"""Filling in what a part's file leaves open. What the file says always stands."""

from typing import Any

from inspector.parts.settings import PartSettings, Rule, matches
from inspector.parts.template import Hole, HoleTolerances, Template, Tolerances


def apply_rules(template: Template, settings: PartSettings) -> Template:
    rules = [rule for rule in settings.rules if matches(template.name, rule.name)]
    part_rules = [rule for rule in rules if not rule.is_for_holes]
    hole_rules = [rule for rule in rules if rule.is_for_holes]

    update: dict[str, Any] = {}
    for key in ("material", "thickness_mm", "grade", "exposure_us"):
        values = (getattr(source, key, None) for source in (template, *part_rules[::-1], settings))
        update[key] = next((value for value in values if value is not None), None)
    own = _given(template.tolerances)
    if part_rules:
        update["tolerances"] = Tolerances(**_tolerances_of(part_rules) | own)
    if hole_rules:
        by_diameter = {
            diameter_mm: _for_diameter(diameter_mm, hole_rules, own)
            for diameter_mm in {hole.diameter_mm for hole in template.holes}
        }
        update["holes"] = tuple(_with(h, by_diameter[h.diameter_mm]) for h in template.holes)
    return template.model_copy(update=update)


def _given(tolerances: Tolerances | HoleTolerances) -> dict[str, float]:
    return tolerances.model_dump(exclude_unset=True, exclude_none=True)


def _tolerances_of(rules: list[Rule]) -> dict[str, float]:
    return {key: value for rule in rules for key, value in _given(rule.tolerances).items()}


def _for_diameter(
    diameter_mm: float, rules: list[Rule], own: dict[str, float]
) -> HoleTolerances | None:
    ruled = _tolerances_of([rule for rule in rules if rule.takes_diameter(diameter_mm)])
    open_keys = ruled.keys() - own.keys()
    return HoleTolerances(**{key: ruled[key] for key in open_keys}) if open_keys else None


def _with(hole: Hole, ruled: HoleTolerances | None) -> Hole:
    if ruled is None:
        return hole
    if hole.tolerances:
        ruled = ruled.model_copy(update=_given(hole.tolerances))
    return hole.model_copy(update={"tolerances": ruled})
