"""Control charts, and warnings that a measurement is heading for its limit."""
