"""Edits to ONNX graphs. None changes what a graph computes, unless it says so."""
