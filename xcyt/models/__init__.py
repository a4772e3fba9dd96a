"""Cohorts, separating planes, densities, survival, and the link to the cohort."""
