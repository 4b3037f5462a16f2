"""What the classifiers share, and the one that wraps any estimator."""
