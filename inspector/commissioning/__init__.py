"""Setting a station up and finding out what ails it."""
