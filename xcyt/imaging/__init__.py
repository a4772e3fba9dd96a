"""Fields, and the image files and whole slides that they come from."""
