"""The dialog in which fields are chosen from a whole slide."""
