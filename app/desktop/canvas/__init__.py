"""The field on screen, and the mouse gestures that outline it."""
