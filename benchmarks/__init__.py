"""Speed and accuracy on this device, through the public API. Run `python -m benchmarks --help`."""
