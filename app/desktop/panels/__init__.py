"""The views of the open case that surround the canvas."""
