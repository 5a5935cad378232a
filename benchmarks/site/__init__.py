"""Measure `serve --site` on loopback: many cameras, kills, a full disk and a large search."""
