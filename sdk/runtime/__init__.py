"""Model files, their specs, and running them on a device."""
