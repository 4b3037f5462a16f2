"""Pure functions on arrays. T[i, j] is always P(vote j | truth i)."""
