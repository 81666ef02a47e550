"""The outline of the panel's face: roughly on a small picture, then each side on the scan itself."""

from inspector.vision.outline.finder import find_outline

__all__ = ["find_outline"]
