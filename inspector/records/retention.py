"""Deletes the oldest images and results, in steps too small to hold up a verdict."""

import json
import shutil
import threading
import time
from contextlib import suppress

from inspector.alarms import Alarms
from inspector.records.archive import Shelf
from inspector.records.database import MAX_ID, Database
from inspector.records.entries import ImageKind, Usage
from inspector.records.history import image_file, image_folder
from inspector.records.settings import GB, RecordsSettings

NEWEST_PREVIEWS = 50
NEWEST_RESULTS = 1000
"""No limit on size takes these: the page shows them, and the PLC may yet act on them."""
_EXPENDABLE = (Shelf.RECENT, Shelf.THUMBNAILS, Shelf.ARCHIVE)
"""In the order in which they give way on a full disk."""
_STEP = 25
_STEPS_A_SWEEP = 200


class Retention:
    def __init__(self, database: Database, settings: RecordsSettings, alarms: Alarms) -> None:
        self._database, self._settings, self._alarms = database, settings, alarms
        self._images_bytes = 0
        self.paused = threading.Lock()
        """No image is deleted while this is held."""

    def usage(self) -> Usage:
        """The images are as the last sweep counted them."""
        return Usage(self._results_bytes(), self._images_bytes, self._free_bytes())

    def sweep(self) -> None:
        settings = self._settings
        self._relieve_disk()
        first_result = self._first_id_of_last_days(settings.results_days)
        first_image = max(first_result, self._first_id_of_last_days(settings.images_days))
        self._delete_images_before(first_image)
        held = self._shelved_bytes()
        for shelf, limit_gb in (
            (Shelf.RECENT, settings.recent_images_gb),
            (Shelf.THUMBNAILS, settings.thumbnails_gb),
            (Shelf.ARCHIVE, settings.images_gb),
        ):
            held[shelf] -= self._delete_images(shelf, held[shelf] - limit_gb * GB)
        self._images_bytes = sum(held.values())
        for _ in range(_STEPS_A_SWEEP):
            too_large = self._results_bytes() > settings.results_gb * GB
            spare = self._newest_id() - NEWEST_RESULTS + 1 if too_large else 0
            if not self._delete_oldest_results(before=max(first_result, spare)):
                break

    def _relieve_disk(self) -> None:
        floor = self._settings.min_free_gb * GB
        free = self._free_bytes()
        if free < 2 * floor:
            self._alarms.set(
                "disk.low",
                f"{free / GB:.1f} GB are free on the disk of {self._database.folder}. Below "
                f"{floor / GB:g} GB, images are deleted early so that results can be stored.",
                "Free some space, or lower records.images_gb and records.recent_images_gb.",
            )
        else:
            self._alarms.clear("disk.low")
        for shelf in _EXPENDABLE:
            self._delete_images(shelf, floor - self._free_bytes())

    def _first_id_of_last_days(self, days: int) -> int:
        """Days of production in the order of their panels, so the clock's date is never asked."""
        with self._database.read() as db:
            (first_id,) = db.execute(
                "SELECT min(first) FROM (SELECT min(first_id) AS first FROM hours"
                " GROUP BY hour / 24 ORDER BY max(last_id) DESC LIMIT ?)",
                (days,),
            ).fetchone()
        return first_id or 0

    def _delete_images_before(self, record_id: int) -> None:
        for shelf in _EXPENDABLE:
            self._delete_images(shelf, float("inf"), before=record_id)

    def _delete_images(self, shelf: Shelf, wanted_bytes: float, before: int = MAX_ID) -> int:
        """Delete the shelf's oldest images until that many bytes are free; say how many are."""
        freed = 0
        spared_from = self._newest_id() - NEWEST_PREVIEWS + 1 if before == MAX_ID else before
        while freed < wanted_bytes:
            with self.paused:
                with self._database.read() as db:
                    oldest = db.execute(
                        "SELECT id, name, bytes FROM images WHERE shelf = ? AND id < ?"
                        " AND NOT (kind = ? AND id >= ?) ORDER BY id LIMIT ?",
                        (shelf, before, ImageKind.PREVIEW, spared_from, _STEP),
                    ).fetchall()
                if not oldest:
                    break
                deleted = []
                # Files go first: on a full disk, nothing can be written until they have.
                for record_id, name, size in oldest:
                    if freed < wanted_bytes:
                        image_file(self._database.folder, record_id, name).unlink(missing_ok=True)
                        deleted.append((record_id, name))
                        freed += size
                with self._database.write(durable=False) as db:
                    db.executemany("DELETE FROM images WHERE id = ? AND name = ?", deleted)
            self._remove_empty_folders([record_id for record_id, _ in deleted])
        return freed

    def _remove_empty_folders(self, record_ids: list[int]) -> None:
        data = self._database.folder
        in_use = image_folder(data, self._newest_id())
        for folder in {image_folder(data, record_id) for record_id in record_ids} - {in_use}:
            with suppress(OSError):
                folder.rmdir()

    def _delete_oldest_results(self, before: int) -> bool:
        with self._database.read() as db:
            rows = db.execute(
                "SELECT id FROM panels WHERE id < ? AND id NOT IN (SELECT id FROM reviews)"
                " ORDER BY id LIMIT ?",
                (before, _STEP),
            )
            oldest = [record_id for (record_id,) in rows]
        if not oldest:
            return False
        self._delete_images_before(oldest[-1] + 1)
        with self._database.write(durable=False) as db:
            db.execute(
                "DELETE FROM panels WHERE id IN (SELECT value FROM json_each(?))"
                " AND id NOT IN (SELECT id FROM reviews) AND id NOT IN (SELECT id FROM images)",
                (json.dumps(oldest),),
            )
        time.sleep(0.002)  # Locks are not fair: let a waiting verdict in.
        return True

    def _shelved_bytes(self) -> dict[Shelf, int]:
        with self._database.read() as db:
            held = dict(db.execute("SELECT shelf, sum(bytes) FROM images GROUP BY shelf"))
        return {shelf: held.get(shelf, 0) for shelf in Shelf}

    def _newest_id(self) -> int:
        with self._database.read() as db:
            return db.execute("SELECT max(id) FROM panels").fetchone()[0] or 0

    def _results_bytes(self) -> int:
        """Of the pages in use. The file does not shrink, but its free pages are used again."""
        with self._database.read() as db:
            (used,) = db.execute(
                "SELECT (page_count - freelist_count) * page_size"
                " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            ).fetchone()
        return int(used)

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._database.folder).free
