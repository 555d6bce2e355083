"""Anything that only ranks: a function, a service or an ONNX folder. It is measured, never published."""
