"""Pixels in, findings out: ONNX sessions, strips, holes, defects and the outline."""
