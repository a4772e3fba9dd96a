"""Rebuilds what is committed but generated: cohorts, models, samples, pictures and fixtures."""
