"""The tables, as the steps that build them. A released step never changes: add another."""

APPLICATION_ID = int.from_bytes(b"insp")
HOUR_MS = 3_600_000

_RESULTS = f"""
CREATE TABLE panels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at_ms INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    part TEXT,
    causes TEXT NOT NULL,  -- a JSON list
    message TEXT,
    panel_id INTEGER,
    code TEXT,
    observing INTEGER NOT NULL
);
CREATE INDEX panels_by_verdict ON panels (verdict);
CREATE INDEX panels_by_part ON panels (part, verdict);

-- Apart from the panels, so that lists never page through measurements.
CREATE TABLE results (
    id INTEGER PRIMARY KEY REFERENCES panels ON DELETE CASCADE,
    zipped_json BLOB NOT NULL
);

CREATE TRIGGER panels_are_final BEFORE UPDATE ON panels
BEGIN SELECT RAISE(ABORT, 'a stored verdict never changes'); END;
CREATE TRIGGER results_are_final BEFORE UPDATE ON results
BEGIN SELECT RAISE(ABORT, 'a stored result never changes'); END;

-- The next three tables only speed up queries, and triggers keep them.
CREATE TABLE causes (
    cause TEXT, verdict TEXT, id INTEGER, part TEXT,
    PRIMARY KEY (cause, verdict, id)
) WITHOUT ROWID;
CREATE INDEX causes_by_part ON causes (part, cause, verdict, id);

-- Turns a span of time into a span of ids, also where the clock was set back.
CREATE TABLE hours (hour INTEGER PRIMARY KEY, first_id INTEGER NOT NULL, last_id INTEGER NOT NULL);

-- A label is a verdict or a cause. The part '' stands for all panels.
CREATE TABLE tallies (
    part TEXT, label TEXT, hour INTEGER, panels INTEGER NOT NULL,
    PRIMARY KEY (part, label, hour)
) WITHOUT ROWID;
CREATE INDEX spent_tallies ON tallies (panels) WHERE panels = 0;

CREATE TRIGGER panel_added AFTER INSERT ON panels BEGIN
    INSERT INTO causes SELECT value, new.verdict, new.id, new.part FROM json_each(new.causes);
    INSERT INTO hours VALUES (new.at_ms / {HOUR_MS}, new.id, new.id)
        ON CONFLICT DO UPDATE SET last_id = new.id;
    INSERT INTO tallies
        SELECT part, value, new.at_ms / {HOUR_MS}, 1
        FROM (SELECT '' AS part UNION ALL SELECT new.part WHERE new.part != ''),
             (SELECT new.verdict AS value UNION ALL SELECT value FROM json_each(new.causes))
        WHERE true ON CONFLICT DO UPDATE SET panels = panels + 1;
END;

CREATE TRIGGER panel_expired AFTER DELETE ON panels BEGIN
    DELETE FROM causes WHERE verdict = old.verdict AND id = old.id
        AND cause IN (SELECT value FROM json_each(old.causes));
    UPDATE tallies SET panels = panels - 1
        WHERE part IN ('', old.part) AND hour = old.at_ms / {HOUR_MS}
        AND label IN (SELECT old.verdict UNION ALL SELECT value FROM json_each(old.causes));
    DELETE FROM tallies WHERE panels = 0;
END;

CREATE TABLE images (
    id INTEGER REFERENCES panels,
    name TEXT,
    kind TEXT NOT NULL,
    box_px TEXT NOT NULL,  -- a JSON list
    bytes INTEGER NOT NULL,
    shelf TEXT NOT NULL,
    PRIMARY KEY (id, name)
) WITHOUT ROWID;
CREATE INDEX images_by_shelf ON images (shelf, id, bytes);

CREATE TABLE reviews (
    id INTEGER PRIMARY KEY REFERENCES panels,
    mark TEXT NOT NULL, author TEXT NOT NULL, note TEXT NOT NULL, at_ms INTEGER NOT NULL
);
CREATE INDEX reviews_by_mark ON reviews (mark);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at_ms INTEGER NOT NULL, author TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL
);

-- Written to find out whether results could be.
CREATE TABLE probe (id INTEGER PRIMARY KEY, filler BLOB NOT NULL);
"""

_DRIFT = """
-- One for each part, and one for each drill.
CREATE TABLE tracks (
    track TEXT PRIMARY KEY,
    part TEXT,
    basis TEXT NOT NULL,  -- the samples are comparable while this digest stays
    features TEXT NOT NULL  -- a JSON list
);
CREATE INDEX tracks_by_part ON tracks (part);
CREATE TABLE samples (
    id INTEGER REFERENCES panels ON DELETE CASCADE,
    track TEXT REFERENCES tracks ON DELETE CASCADE,
    deviations BLOB NOT NULL,  -- x and y of each feature, as little-endian float32
    PRIMARY KEY (id, track)
);
CREATE INDEX samples_by_track ON samples (track, id);
CREATE TABLE warnings (
    track TEXT REFERENCES tracks ON DELETE CASCADE,
    place INTEGER,  -- among the track's features
    feature TEXT NOT NULL,
    message TEXT NOT NULL,
    used REAL NOT NULL,  -- the share of the limit
    at_ms INTEGER NOT NULL,
    last_id INTEGER NOT NULL,
    PRIMARY KEY (track, place)
);
-- Once a warning has ended, what led to it says nothing about the next one.
CREATE TABLE fresh_starts (
    track TEXT REFERENCES tracks ON DELETE CASCADE,
    place INTEGER,
    first_id INTEGER NOT NULL,
    PRIMARY KEY (track, place)
);
CREATE TABLE drift_progress (last_id INTEGER NOT NULL);
INSERT INTO drift_progress SELECT coalesce(max(id), 0) FROM panels;
"""


def _tally(row: str, label: str, condition: str, panels: int) -> str:
    return f"""
    INSERT INTO tallies
        SELECT part, '{label}', {row}.at_ms / {HOUR_MS}, {panels}
        FROM (SELECT '' AS part UNION ALL SELECT {row}.part WHERE {row}.part != '')
        WHERE {condition} ON CONFLICT DO UPDATE SET panels = panels + excluded.panels;"""


def as_term(text: str) -> str:
    """The SQL `text` without a label's separators, which a hand scanner leaves out as it types."""
    for separator in (4, 28, 29, 30, 31):
        text = f"replace({text}, char({separator}), '')"
    return f"trim({text})"


def _terms(row: str, source: str = "") -> str:
    columns = ("barcode", "serial", "order_number", "part", "code", "panel_id")
    return " UNION ALL ".join(
        f"SELECT {as_term(f'{row}.{column}')} AS term, {row}.verdict, {row}.id {source}"
        f" WHERE {row}.{column} IS NOT NULL"
        for column in columns
    )


_OUTCOMES = f"""
ALTER TABLE panels ADD COLUMN delivery TEXT NOT NULL DEFAULT 'unknown';
ALTER TABLE panels ADD COLUMN bypassed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE panels ADD COLUMN barcode TEXT;
ALTER TABLE panels ADD COLUMN serial TEXT;
ALTER TABLE panels ADD COLUMN order_number TEXT;
ALTER TABLE panels ADD COLUMN further_messages TEXT;  -- a JSON list
CREATE INDEX panels_by_delivery ON panels (delivery, verdict);

DROP TRIGGER panels_are_final;
CREATE TRIGGER panels_are_final
BEFORE UPDATE OF id, at_ms, verdict, part, causes, message, panel_id, code, observing, bypassed,
    barcode, serial, order_number, further_messages
ON panels BEGIN SELECT RAISE(ABORT, 'a stored verdict never changes'); END;
CREATE TRIGGER deliveries_are_final BEFORE UPDATE OF delivery ON panels
WHEN old.delivery != 'pending' BEGIN SELECT RAISE(ABORT, 'a settled delivery never changes'); END;

-- Two more labels: the passes that the PLC missed, and the panels that came in bypass.
CREATE TRIGGER outcome_added AFTER INSERT ON panels BEGIN
    {_tally("new", "missed", "new.verdict = 'pass' AND new.delivery = 'missed'", 1)}
    {_tally("new", "bypassed", "new.bypassed", 1)}
END;
CREATE TRIGGER outcome_settled AFTER UPDATE OF delivery ON panels BEGIN
    {_tally("new", "missed", "new.verdict = 'pass' AND new.delivery = 'missed'", 1)}
END;
CREATE TRIGGER outcome_expired AFTER DELETE ON panels BEGIN
    {_tally("old", "missed", "old.verdict = 'pass' AND old.delivery = 'missed'", -1)}
    {_tally("old", "bypassed", "old.bypassed", -1)}
    DELETE FROM tallies WHERE panels = 0;
END;

-- What each panel was judged on. Thousands of panels share their rules.
CREATE TABLE rules (digest TEXT PRIMARY KEY, zipped_json BLOB NOT NULL);
CREATE TABLE observations (
    id INTEGER PRIMARY KEY REFERENCES panels ON DELETE CASCADE,
    rules TEXT NOT NULL REFERENCES rules,
    zipped_json BLOB NOT NULL
);
CREATE INDEX observations_by_rules ON observations (rules);
CREATE TRIGGER observations_are_final BEFORE UPDATE ON observations
BEGIN SELECT RAISE(ABORT, 'a stored observation never changes'); END;
CREATE TRIGGER observation_expired AFTER DELETE ON observations
WHEN NOT EXISTS (SELECT 1 FROM observations WHERE rules = old.rules)
BEGIN DELETE FROM rules WHERE digest = old.rules; END;

-- Each part and each section of the config as the audit log last saw it.
CREATE TABLE audited (
    kind TEXT, name TEXT, version TEXT NOT NULL, facts TEXT NOT NULL,  -- a JSON object
    PRIMARY KEY (kind, name)
);

-- Each text that a panel can be searched by. It only speeds up queries, and triggers keep it.
CREATE TABLE terms (
    term TEXT COLLATE NOCASE, verdict TEXT, id INTEGER,
    PRIMARY KEY (term, verdict, id)
) WITHOUT ROWID;
INSERT OR IGNORE INTO terms {_terms("panels", "FROM panels")};
CREATE TRIGGER terms_added AFTER INSERT ON panels
BEGIN INSERT OR IGNORE INTO terms {_terms("new")}; END;
CREATE TRIGGER terms_expired AFTER DELETE ON panels BEGIN
    DELETE FROM terms WHERE verdict = old.verdict AND id = old.id
        AND term IN (SELECT term FROM ({_terms("old")}));
END;
"""

MIGRATIONS = (_RESULTS, _DRIFT, _OUTCOMES)
"""The schema's version is the number of steps that it has taken."""
