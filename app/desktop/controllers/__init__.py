"""What the commands and gestures do to the open case."""
