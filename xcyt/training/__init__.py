"""Fitting, searching and cross-validating the diagnosis and prognosis models."""
