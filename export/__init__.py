"""From a run folder or a framework's model to one verified .onnx file. Run `python -m export --help`."""
