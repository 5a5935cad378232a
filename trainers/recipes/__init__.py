"""One file a model: its data, network and schedule."""
