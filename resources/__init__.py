"""Cohort tables, fitted models, detector weights and icons."""
