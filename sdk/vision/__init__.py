"""Finding, placing, classifying and following things in pictures."""
