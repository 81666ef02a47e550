"""Configuration, the running pipeline and its health: the one place that wires the rest."""
