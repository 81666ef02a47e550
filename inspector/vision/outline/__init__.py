"""The outline of the panel's face: roughly on a small picture, then side by side on the scan."""

from inspector.vision.outline.finder import find_outline

__all__ = ["find_outline"]
