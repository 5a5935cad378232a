"""The HTTP server, and the site that it can run: cameras, an event store and delivery. It needs the `serve` extra."""
