"""Reading a line of text: what it may say, and the search for what it does."""
