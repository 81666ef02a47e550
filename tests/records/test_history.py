import random
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.alarms import Alarms
from inspector.judgement.result import Verdict
from inspector.reasons import Cause
from inspector.records.entries import Filter, Mark
from inspector.records.settings import RecordsSettings
from inspector.records.store import Records
from tests.records.panels import result, store

START = datetime(2026, 3, 1, tzinfo=UTC)
CAUSES = [Cause.MISSING_HOLE, Cause.WRONG_SIZE, Cause.OVERLOAD]
times = st.none() | st.integers(-20, 500).map(lambda n: START + timedelta(minutes=3 * n))
parts = st.sampled_from([None, "a", "b%", "unseen"])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A day of panels, during which the clock was set back by five hours."""
    rng = random.Random(0)
    panels = [
        (
            START + timedelta(minutes=3 * i - 300 * (i > 250)),
            result(*rng.choices(CAUSES, k=rng.randrange(3)), part=rng.choice(["a", "b%", None])),
        )
        for i in range(400)
    ]
    folder = tmp_path_factory.mktemp("history")
    ids = store(folder, panels)
    with closing(Records(folder, RecordsSettings(), Alarms())) as records:
        for record_id in ids[::20]:
            records.reviews.mark(record_id, Mark.RIGHT, "ann")
        yield records.history, dict(zip(ids, panels, strict=True))


def matching(panels, where):
    return [
        record_id
        for record_id, (at, judged) in reversed(panels.items())
        if (where.since is None or at >= where.since)
        and (where.until is None or at < where.until)
        and where.part in (None, judged.part)
        and where.verdict in (None, judged.verdict)
        and where.cause in (None, *(reason.code for reason in judged.reasons))
        and (where.mark is None or record_id % 20 == 1)
    ]


@settings(max_examples=200)
@given(
    where=st.builds(
        Filter,
        times,
        times,
        parts,
        st.none() | st.sampled_from(Verdict),
        st.none() | st.sampled_from(CAUSES),
        st.sampled_from([None, None, Mark.RIGHT]),
    ),
    limit=st.integers(1, 100),
)
def test_pages_hold_exactly_the_matches(stored, where, limit):
    history, panels = stored
    pages = [history.page(where, limit=limit)]
    while pages[-1].next_before:
        pages.append(history.page(where, limit=limit, before=pages[-1].next_before))
        assert pages[-1].panels
    assert [panel.id for page in pages for panel in page.panels] == matching(panels, where)
    assert [panel.id for panel in history.stream(where)] == matching(panels, where)


@settings(max_examples=150)
@given(since=times, until=times, part=parts)
def test_statistics_agree_with_counting(stored, since, until, part):
    history, panels = stored
    results = [panels[i][1] for i in matching(panels, Filter(since, until, part))]
    verdicts = Counter(judged.verdict for judged in results)
    causes = Counter(c for judged in results for c in {reason.code for reason in judged.reasons})
    found = history.statistics(since, until, part)
    assert [found.passed, found.failed, found.not_inspected] == [verdicts[v] for v in Verdict]
    assert found.yield_percent == (100 * found.passed / len(results) if results else None)
    assert {count.cause: count.panels for count in found.causes} == causes
    assert [count.panels for count in found.causes] == sorted(causes.values(), reverse=True)


def test_extreme_questions_get_plain_answers(stored):
    history, panels = stored
    ever = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
    assert history.statistics(*ever).total == len(panels)
    assert history.page(Filter(*ever), before=10**30).panels[0].id == len(panels)
    assert history.page(before=-(10**30)).panels == []
    assert history.panel(10**30) is None
    assert history.image_path(1, "../../records.sqlite") is None
    assert history.parts() == ["a", "b%"]
