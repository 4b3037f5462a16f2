"""The model with a noise matrix for each annotator.

``fit`` runs the steps in order: ``dependence`` and ``start`` weigh the votes by agreement
alone, ``slices`` looks at who voted on what, ``shrinkage`` re-estimates the annotators in each
round, and ``model`` turns the result into probabilities.
 ``correction`` then adjusts those to any gold labels.
"""
