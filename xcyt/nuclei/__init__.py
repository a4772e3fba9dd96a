"""Finding, outlining and measuring nuclei."""
