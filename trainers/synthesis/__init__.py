"""Making training pictures: rendering, pasting and augmenting."""
