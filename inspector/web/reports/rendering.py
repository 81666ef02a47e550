"""The templates, and how they write numbers, times and codes."""

import math
import re
from datetime import UTC, datetime, tzinfo

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context as Scope

from inspector.web.context import Context
from inspector.web.metrics import VERSION
from inspector.web.reports.figures import LISTED_PLACES, draw_map, letter
from inspector.web.reports.production import MAPPED_PANELS

_NONE = "\N{EN DASH}"


def render(web: Context, template: str, **facts: object) -> str:
    zone, line = web.station.config.records.time_zone, web.settings.name
    return _PAGES.get_template(template).render(facts, zone=zone, line=line, now=datetime.now(UTC))


@pass_context
def _moment(scope: Scope, at: datetime, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    zone: tzinfo | None = scope["zone"]
    return at.astimezone(zone).strftime(form)


def _count(number: int) -> str:
    return f"{number:,}".replace(",", "\N{NARROW NO-BREAK SPACE}")


def _mm(value: float | None, form: str = ".2f") -> str:
    return _NONE if value is None else f"{value:z{form}}".replace("-", "\N{MINUS SIGN}")


def _percent(percent: float | None) -> str:
    """Rounded down, so that one reject in thousands never reads as 100."""
    return _NONE if percent is None else f"{math.floor(percent * 10 + 1e-9) / 10:.1f}%"


def _words(code: str) -> str:
    return code.replace("_", " ")


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _legible(text: str | None) -> str:
    """A label's separators are invisible otherwise."""
    return re.sub("[\x00-\x1f]", "\N{MIDDLE DOT}", text) if text else _NONE


_PAGES = Environment(
    loader=PackageLoader("inspector.web.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PAGES.filters |= {
    "moment": _moment,
    "count": _count,
    "mm": _mm,
    "percent": _percent,
    "words": _words,
    "sentence": _sentence,
    "legible": _legible,
    "letter": letter,
    "drawn": draw_map,
}
_PAGES.globals |= {
    "version": VERSION,
    "listed_places": LISTED_PLACES,
    "mapped_panels": MAPPED_PANELS,
    "hypot": math.hypot,
}
