"""Writes images behind the line's back, and drops them rather than hold up a verdict."""

import json
import shutil
import threading
import time
from collections import deque
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from inspector.alarms import Alarms
from inspector.findings import Pixels
from inspector.judgement.result import Result, Verdict
from inspector.records import pictures
from inspector.records.database import Database
from inspector.records.entries import Image, ImageKind
from inspector.records.history import image_file
from inspector.records.settings import GB, RecordsSettings
from inspector.records.worker import Worker

MAX_WAITING_BYTES = 256_000_000
_MAX_WAITING_SCANS = 64
_BEHIND = "records.images_behind"
_BEHIND_ALARM_S = 60


class Shelf(StrEnum):
    """How long an image stays."""

    RECENT = "recent"
    THUMBNAILS = "thumbnails"
    ARCHIVE = "archive"
    MARKED = "marked"


class _Scan(NamedTuple):
    record_id: int
    result: Result
    pixels: Pixels


class Archive:
    def __init__(self, database: Database, settings: RecordsSettings, alarms: Alarms) -> None:
        self._database, self._settings, self._alarms = database, settings, alarms
        self._lock = threading.Lock()
        self._waiting: deque[_Scan] = deque()
        self._dropped_at = 0.0
        self._passes = 0
        self._failure: Exception | None = None
        self.worker = Worker("images", self._write_waiting, 5, alarms)

    def offer(self, record_id: int, result: Result, pixels: Pixels) -> None:
        if not pixels.size:
            return
        passed = result.verdict == Verdict.PASS
        # Passes leave half of the room to rejects.
        share = 0.5 if passed else 1.0
        with self._lock:
            held_bytes = sum(scan.pixels.nbytes for scan in self._waiting)
            fits = not self._waiting or (
                held_bytes + pixels.nbytes <= share * MAX_WAITING_BYTES
                and len(self._waiting) < share * _MAX_WAITING_SCANS
            )
            if fits:
                self._waiting.append(_Scan(record_id, result, pixels))
        self.worker.wake()
        if not fits and (not passed or self._settings.lossless_scans == "all"):
            self._dropped_at = time.monotonic()
            self._alarms.set(
                _BEHIND,
                f"Images cannot be written as fast as panels come; record {record_id} has none.",
                "Use a faster disk, or turn off records.lossless_scans or records.recent_scans.",
            )

    def _write_waiting(self) -> None:
        while self._waiting:
            try:
                self._write(self._waiting[0])
                self._failure = None
            except Exception as error:
                # The failure stands until an image is written; its traceback would hold the scan.
                self._failure = OSError(f"record {self._waiting[0].record_id}: {error}")
            with self._lock:
                self._waiting.popleft()
        if time.monotonic() - self._dropped_at > _BEHIND_ALARM_S:
            self._alarms.clear(_BEHIND)
        if self._failure:
            raise self._failure.with_traceback(None)

    def _write(self, scan: _Scan) -> None:
        for image, shelf in self._wanted(scan):
            data = pictures.encode(image, scan.pixels)
            # Listed first: after a crash, a row without its file is harmless, a stray file a leak.
            with self._database.write(durable=False) as db:
                db.execute(
                    "INSERT OR REPLACE INTO images VALUES (:id, :name, :kind, :box, :bytes,"
                    " iif(:id IN (SELECT id FROM reviews), :marked, :shelf))",
                    {
                        "id": scan.record_id,
                        "name": image.name,
                        "kind": image.kind,
                        "box": json.dumps(image.box_px),
                        "bytes": data.nbytes,
                        "marked": Shelf.MARKED,
                        "shelf": shelf,
                    },
                )
            path = image_file(self._database.folder, scan.record_id, image.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = self._database.folder / "images" / "unfinished"
            try:
                unfinished.write_bytes(data)
                unfinished.replace(path)
            finally:
                unfinished.unlink(missing_ok=True)

    def _wanted(self, scan: _Scan) -> Iterator[tuple[Image, Shelf]]:
        settings, pixels = self._settings, scan.pixels
        rejected = scan.result.verdict != Verdict.PASS
        sampled = not rejected and self._sample_pass()
        lossless = settings.lossless_scans == "all" or (
            settings.lossless_scans == "rejects" and rejected
        )
        shelf = Shelf.ARCHIVE if rejected or sampled or lossless else Shelf.RECENT
        yield pictures.whole(pictures.PREVIEW, ImageKind.PREVIEW, pixels), shelf
        yield pictures.whole(pictures.THUMBNAIL, ImageKind.PREVIEW, pixels), Shelf.THUMBNAILS
        # Retention holds the free space at min_free_gb. Far below that, it has nothing to delete.
        if shutil.disk_usage(self._database.folder).free < settings.min_free_gb * GB / 2:
            return
        if rejected:
            yield from ((crop, shelf) for crop in pictures.crops(scan.result, pixels))
        if lossless:
            yield pictures.whole("scan.png", ImageKind.SCAN, pixels), shelf
        elif sampled or settings.recent_scans:
            scan_shelf = Shelf.ARCHIVE if sampled else Shelf.RECENT
            yield pictures.whole("scan.jpg", ImageKind.SCAN, pixels), scan_shelf

    def _sample_pass(self) -> bool:
        self._passes += 1
        every = self._settings.sample_passes
        return every > 0 and (self._passes - 1) % every == 0
