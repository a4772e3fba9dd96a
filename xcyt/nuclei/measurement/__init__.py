"""Measures outlined nuclei."""
