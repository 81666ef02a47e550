from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from inspector.reasons import Cause
from inspector.records.database import Database, Reader
from inspector.records.entries import Filter, Mark
from inspector.records.history import History
from inspector.records.retention import NEWEST_PREVIEWS, NEWEST_RESULTS, Retention
from inspector.records.reviews import UnknownPanelError, WrongMarkError
from inspector.records.settings import GB, RecordsSettings
from tests.records.panels import codes, result, scan, store

START = datetime(2026, 3, 1, tzinfo=UTC)
REJECT = result(Cause.WRONG_SIZE)


@pytest.fixture
def produce(folder, open_records):
    def produce(days_and_results, images=True):
        ids = store(folder, [(START + timedelta(days), r) for days, r in days_and_results])
        records = open_records(start=False, sample_passes=0)
        for record_id, (_, judged) in zip(ids, days_and_results, strict=True) if images else ():
            records.archive(record_id, judged, scan(width=32, height=32))
        records.start()
        records.close()

    return produce


@pytest.fixture
def sweep(folder, alarms):
    def sweep(**settings):
        with closing(Database(folder)) as database:
            retention = Retention(database, RecordsSettings(**settings), alarms)
            retention.sweep()
            return retention.usage()

    return sweep


@pytest.fixture
def reviews(open_records):
    @contextmanager
    def reviews():
        with closing(open_records(start=False)) as records:
            yield records.reviews

    return reviews


@pytest.fixture
def history(folder):
    with closing(Reader(folder)) as reader:
        yield History(reader)


def ids(history, **where):
    return sorted(panel.id for panel in history.stream(Filter(**where)))


def files(folder):
    return sorted(path.name for path in folder.glob("images/*/*"))


def with_images(folder):
    return sorted({int(name.split("-")[0]) for name in files(folder)})


def test_old_images_go_first_then_old_results_but_never_marked_ones(
    produce, sweep, folder, reviews, history
):
    produce([(day, REJECT) for day in range(6)])
    with reviews() as review:
        review.mark(2, Mark.FALSE_REJECT, "ann")
    sweep(results_days=3, images_days=2)
    assert ids(history) == ids(history, cause=Cause.WRONG_SIZE, part="side") == [2, 4, 5, 6]
    assert with_images(folder) == [2, 5, 6]
    statistics = history.statistics()
    assert statistics.failed == statistics.causes[0].panels == 4
    with reviews() as review:
        review.withdraw(2)
    sweep(results_days=3, images_days=2)
    assert (ids(history), with_images(folder)) == ([4, 5, 6], [5, 6])


@pytest.mark.parametrize("jump_days", [20_000, -20_000])
def test_a_wrong_clock_deletes_nothing(produce, sweep, history, jump_days):
    produce([(0, REJECT), (1, REJECT), (jump_days, REJECT)], images=False)
    sweep(results_days=3)
    assert ids(history) == [1, 2, 3]


def test_recent_scans_make_way_while_rejects_keep_preview_and_crops(produce, sweep, folder):
    produce([(0, REJECT), (0, result()), (0, result())])
    produce([(0, result())] * (NEWEST_PREVIEWS - 1), images=False)
    sweep(recent_images_gb=1e-9, thumbnails_gb=1e-9)
    assert files(folder) == ["1-crop-01.png", "1-preview.jpg", "3-preview.jpg", "3-thumbnail.jpg"]


def test_a_pass_keeps_a_small_preview_for_as_long_as_a_reject(produce, sweep, history):
    produce([(0, result()), (0, REJECT)])
    produce([(1, result())] * NEWEST_PREVIEWS, images=False)

    def previews(record_id):
        return [image.name for image in history.panel(record_id).images if image.kind == "preview"]

    assert previews(1) == ["preview.jpg"]
    sweep(recent_images_gb=1e-9, images_days=2)
    assert (previews(1), previews(2)) == (["thumbnail.jpg"], ["preview.jpg"])
    assert history.image_path(1, "thumbnail.jpg")
    sweep(images_days=1)
    assert previews(1) == previews(2) == []


def test_the_archive_keeps_the_newest_images_that_fit(produce, sweep, folder):
    produce([(0, REJECT)] * 10)
    produce([(0, result())] * NEWEST_PREVIEWS, images=False)
    all_bytes = sweep(recent_images_gb=1e-9, thumbnails_gb=1e-9).images_bytes
    usage = sweep(images_gb=0.301 * all_bytes / GB)
    assert with_images(folder) == [8, 9, 10]
    assert usage.images_bytes == sum(path.stat().st_size for path in folder.glob("images/*/*"))


def test_a_full_disk_costs_images_not_results(produce, sweep, folder, alarms, reviews, history):
    produce([(0, REJECT)] * 3)
    with reviews() as review:
        review.mark(1, Mark.RIGHT, "ann")
    produce([(0, result())] * (NEWEST_PREVIEWS - 1), images=False)
    sweep(min_free_gb=1e6)
    assert files(folder) == [
        *("1-crop-01.png", "1-preview.jpg", "1-scan.jpg", "1-thumbnail.jpg"),
        *("3-preview.jpg", "3-thumbnail.jpg"),
    ]
    assert len(ids(history)) == NEWEST_PREVIEWS + 2
    assert [(alarm.code, alarm.blocking) for alarm in alarms.active()] == [("disk.low", False)]
    sweep(min_free_gb=1e-6)
    assert not codes(alarms)


def test_results_are_cut_to_size_from_the_oldest(produce, sweep, history):
    produce([(0, result())] * (NEWEST_RESULTS + 400), images=False)
    limit_bytes = 0.9 * sweep().results_bytes
    assert sweep(results_gb=limit_bytes / GB).results_bytes <= limit_bytes
    assert 1 < ids(history)[0] < 400
    sweep(results_gb=1e-9)
    assert ids(history) == list(range(401, NEWEST_RESULTS + 401))


def test_images_written_after_the_review_are_kept_too(open_records, sweep, folder, history):
    records = open_records()
    records.reviews.mark(records.add(result()), Mark.ESCAPE, "ann", "crack")
    records.archive(1, result(), scan())
    records.close()
    sweep(min_free_gb=1e6)
    assert files(folder) == ["1-preview.jpg", "1-scan.jpg", "1-thumbnail.jpg"]
    panel = history.panel(1)
    assert (panel.summary.verdict, panel.summary.mark) == ("pass", Mark.ESCAPE)
    assert (panel.review.by, panel.review.note) == ("ann", "crack")


def test_a_mark_must_fit_its_panel(open_records):
    records = open_records()
    with pytest.raises(WrongMarkError):
        records.reviews.mark(records.add(result()), Mark.FALSE_REJECT, "ann")
    with pytest.raises(WrongMarkError):
        records.reviews.mark(records.add(REJECT), Mark.ESCAPE, "ann")
    with pytest.raises(UnknownPanelError):
        records.reviews.mark(10**30, Mark.RIGHT, "ann")
