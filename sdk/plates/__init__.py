"""Chinese licence plates: propose, refine, rectify, recognise."""
