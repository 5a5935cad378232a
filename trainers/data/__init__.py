"""Loading, rendering and augmenting training pictures. Nothing here imports a framework."""
