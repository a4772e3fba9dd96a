"""From statistics to a probability of malignancy: the plane, its densities, and profiles."""
