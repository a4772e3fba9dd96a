"""Whole slides and the camera's folder as sources of fields."""
