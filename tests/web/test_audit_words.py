from datetime import UTC, datetime

import pytest

from inspector.records.entries import AuditEntry
from inspector.web.audit_words import in_words


@pytest.mark.parametrize(
    ("action", "detail", "words"),
    [
        ("sign in", "from 10.0.0.7", "Sign in: from 10.0.0.7"),
        ("PUT /api/v1/selected-part", '200 {"part":"Tür"}', "Selected the part Tür"),
        ("PUT /api/v1/selected-part", '200 {"part":null}', "Ended the selection of a part"),
        (
            "PUT /api/v1/selected-part",
            '422 {"part":"\\ud800"}',
            "Tried to select the part ?. Refused: it was not valid",
        ),
        (
            "PUT /api/v1/panels/7/review",
            '200 {"mark":"false_reject","note":"dust"}',
            "Marked panel 7 as false reject: dust",
        ),
        ("PUT /api/v1/panels/7/review", '200 {"note":"cut sh', "Marked panel 7 as reviewed"),
        ("DELETE /api/v1/panels/7/review", "204", "Withdrew the review of panel 7"),
        ("POST /api/v1/alarms/line.stop/acknowledgement", "204", "Released the line"),
        (
            "POST /api/v1/alarms/disk.low/acknowledgement",
            "204 1 GB is free",
            "Acknowledged the alarm disk.low: 1 GB is free",
        ),
        (
            "POST /api/v1/models/rollback",
            "403",
            "Tried to roll back a model. Refused: their role does not allow it",
        ),
        (
            "POST /x",
            "404 [1]",
            "Tried to send the request POST /x. Refused: there was no such thing",
        ),
    ],
)
def test_an_entry_says_what_was_done(action, detail, words):
    assert in_words(AuditEntry(1, datetime.now(UTC), "anna", action, detail)) == words
