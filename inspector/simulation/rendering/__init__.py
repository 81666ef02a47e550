"""Rendered scans with known ground truth, for the demo, the tests and training."""
