import json
import logging

from inspector.station.logs import JsonLines, RateLimit, TextLines


def record(message="text", at=0.0, **extra):
    return logging.makeLogRecord({"msg": message, "created": at, "levelname": "INFO", **extra})


def test_a_flood_is_cut_and_then_counted():
    limit = RateLimit(burst=3, period_s=10)
    assert sum(limit.filter(record(at=n / 100)) for n in range(50)) == 3
    assert limit.filter(record(at=1, lineno=99))
    assert limit.filter(record(at=1, alarm="camera.lamp"))
    later = record(at=11)
    assert limit.filter(later)
    assert later.suppressed == 47


def test_a_barcode_cannot_forge_a_line_or_drive_the_terminal():
    hostile = 'part\n{"level": "critical"}\x1b[2J'
    as_json = JsonLines().format(record(hostile, part=hostile))
    assert as_json.isprintable()
    assert json.loads(as_json)["message"] == json.loads(as_json)["part"] == hostile
    assert TextLines().format(record(hostile)).isprintable()
