"""What each kind of model learns from, and how it is scored."""
