"""Checks and profiles for a terminal."""

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from inspector.commissioning.checks import Check, Status
from inspector.commissioning.profile import FULL_SCALE, Levels, Profile

_STYLES = {
    Status.OK: "green",
    Status.WARNING: "bold yellow",
    Status.FAILED: "bold red",
    Status.SKIPPED: "dim",
}
_CHART_ROWS = 12
_AXIS_WIDTH = 5
_GOOD_LEVELS = (150, 240)
_HOT_PIXELS = 0.0005


def draw_check(check: Check) -> RenderableType:
    row = Table.grid(padding=(0, 1))
    row.add_column(width=7)
    row.add_column(width=11)
    row.add_column(overflow="fold")
    text = Text(check.message)
    if check.remedy:
        text.append(f"\n{check.remedy}", "italic")
    row.add_row(Text(check.status, _STYLES[check.status]), Text(check.subject), text)
    return row


def draw_profile(profile: Profile, width: int, footer: str) -> RenderableType:
    figures = Table.grid(padding=(0, 3))
    figures.add_row("", "first third", "middle", "last third")
    figures.add_row("brightness", *(f"{zone.level:.0f}" for zone in profile.zones))
    figures.add_row(
        "edge width", *(f"{z.edge_px:.2f} px" if z.edge_px else "no edges" for z in profile.zones)
    )
    summary = Text(f"{profile.saturated:.1%} saturated: ") + _advice(profile)
    return Group(_chart(profile.levels, width - _AXIS_WIDTH), figures, summary, Text(footer))


def _advice(profile: Profile) -> Text:
    brightest = max(zone.level for zone in profile.zones)
    if profile.saturated > _HOT_PIXELS or brightest > _GOOD_LEVELS[1]:
        return Text("too bright; shorten the exposure or close the aperture", "red")
    if brightest < _GOOD_LEVELS[0]:
        return Text("dark; add light, or lengthen the exposure", "yellow")
    return Text("well exposed", "green")


def _chart(levels: Levels, width: int) -> Text:
    """Solid up to the darkest of the columns behind a character, shaded up to the brightest."""
    groups = np.array_split(levels, max(1, min(width, len(levels))))
    spans = [(group.min(), group.max()) for group in groups]
    step, chart = FULL_SCALE / _CHART_ROWS, Text(no_wrap=True)
    for row in range(_CHART_ROWS, 0, -1):
        middle = (row - 0.5) * step
        chart.append(f"{row * step:{_AXIS_WIDTH - 1}.0f} ", "dim")
        for darkest, brightest in spans:
            mark = "█" if darkest >= middle else "░" if brightest >= middle else " "
            chart.append(mark, "red" if brightest > FULL_SCALE - 1 else "")
        chart.append("\n")
    return chart
