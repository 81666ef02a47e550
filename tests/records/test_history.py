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
from inspector.records.database import Database
from inspector.records.entries import DeliveryState, Filter, Mark
from inspector.records.rows import Row
from inspector.records.settings import RecordsSettings
from inspector.records.store import Records
from tests.records.panels import result

START = datetime(2026, 3, 1, tzinfo=UTC)
CAUSES = [Cause.MISSING_HOLE, Cause.WRONG_SIZE, Cause.OVERLOAD]
times = st.none() | st.integers(-20, 500).map(lambda n: START + timedelta(minutes=3 * n))
parts = st.sampled_from([None, "a", "b%", "unseen"])


def delivery(record_id):
    return DeliveryState.TAKEN if record_id % 7 else DeliveryState.MISSED


def label(n):
    """Every fourth panel has none."""
    fields = {"barcode": f"O{n // 150}\x1dS{n}", "serial": f"S{n}", "order": f"O{n // 150}"}
    return {"panel_id": n % 90, "code": "b%" if n == 7 else None} | (fields if n % 4 else {})


def terms(n, judged):
    texts = [text for text in (*label(n).values(), judged.part) if text is not None]
    return [str(text).replace("\x1d", "").lower() for text in texts]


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
    with closing(Database(folder)) as database, database.write() as db:
        ids = [
            Row.of(judged).insert(db, at, delivery=delivery(n), bypassed=n % 11 == 0, **label(n))
            for n, (at, judged) in enumerate(panels, 1)
        ]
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
        and where.delivery in (None, delivery(record_id))
        and (where.search is None or where.search.lower() in terms(record_id, judged))
        and where.order in (None, label(record_id).get("order"))
    ]


@settings(max_examples=300)
@given(
    where=st.builds(
        Filter,
        times,
        times,
        parts,
        st.none() | st.sampled_from(Verdict),
        st.none() | st.sampled_from(CAUSES),
        st.sampled_from([None, None, Mark.RIGHT]),
        st.none() | st.sampled_from(DeliveryState),
        st.none() | st.sampled_from(["A", "b%", "%", "o1", "s21", "S2", "O0S21", "21", "021"]),
        st.sampled_from([None, None, None, "O1", "S21"]),
    ),
    limit=st.integers(1, 100),
    few=st.sampled_from([0, 1000]),
)
def test_pages_hold_exactly_the_matches(stored, where, limit, few):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("inspector.records.filters._FEW", few)  # Either index may lead.
        check_pages(*stored, where, limit)


def check_pages(history, panels, where, limit):
    pages = [history.page(where, limit=limit)]
    while pages[-1].next_before:
        pages.append(history.page(where, limit=limit, before=pages[-1].next_before))
        assert pages[-1].panels
    assert [panel.id for page in pages for panel in page.panels] == matching(panels, where)
    assert [panel.id for panel in history.stream(where)] == matching(panels, where)
    later = [record_id for record_id in reversed(matching(panels, where)) if record_id > 100]
    assert [panel.id for panel in history.after(100, where, limit=limit)] == later[:limit]


@settings(max_examples=150)
@given(since=times, until=times, part=parts)
def test_statistics_agree_with_counting(stored, since, until, part):
    history, panels = stored
    results = [panels[i][1] for i in matching(panels, Filter(since, until, part))]
    verdicts = Counter(judged.verdict for judged in results)
    causes = Counter(c for judged in results for c in {reason.code for reason in judged.reasons})
    found = history.statistics(since, until, part)
    assert [found.passed + found.missed, found.failed, found.not_inspected] == [
        verdicts[v] for v in Verdict
    ]
    missed = Filter(since, until, part, Verdict.PASS, delivery=DeliveryState.MISSED)
    assert found.missed == len(matching(panels, missed))
    assert found.bypassed == sum(i % 11 == 0 for i in matching(panels, Filter(since, until, part)))
    breakdown = history.breakdown(Filter(since, until, part))
    assert breakdown.overall == found
    assert {p: s.total for p, s in breakdown.by_part.items()} == Counter(r.part for r in results)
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
