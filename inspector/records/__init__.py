"""Results in SQLite, the image archive, retention and drift statistics."""
