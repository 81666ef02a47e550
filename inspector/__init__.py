"""Inline inspection of wooden furniture panels."""
