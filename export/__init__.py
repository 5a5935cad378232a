"""From a trained network to a verified model for the SDK or a board. Run `python -m export --help`."""
