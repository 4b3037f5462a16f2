"""The model with a noise matrix for each annotator."""
