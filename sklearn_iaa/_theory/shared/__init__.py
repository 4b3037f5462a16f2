"""The paper's estimate: one noise matrix that all annotators share."""
