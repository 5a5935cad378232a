"""The `edgesight` command."""
