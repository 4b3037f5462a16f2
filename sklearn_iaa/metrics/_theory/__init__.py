"""Coefficients of agreement, each 1 - observed / chance disagreement, with standard errors."""
