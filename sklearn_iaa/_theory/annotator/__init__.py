"""The model with a noise matrix for each annotator. docs/method.md describes it whole.

Terms
-----
level
    How difficult an item is: clear or hard. Each annotator has a matrix for each level.
tilt
    What is added to an annotator's log-odds of a right vote. Users see ``skill``, an accuracy.
strength
    How many votes the average annotator is worth in a row of one's own matrix.
overlap
    How much of one annotator's vote another merely repeats, from 0 to 1.
say
    An annotator's weight in the first vote, which is low for those at chance.
slice
    The items that one annotator voted on.

Modules
-------
``fit`` runs the steps. ``dependence`` and ``start`` weigh the votes by agreement alone, and
``slices`` looks at who voted on what. In each round, ``counts`` counts the votes against the
current probabilities, and ``shrinkage`` turns the counts into ``matrices``. ``model`` makes
probabilities from those, and ``skill`` describes the annotators.

``gold`` then fits a ``correction`` of the probabilities, as a weighted sum of ``features``.
``weighing`` applies the model and the correction to new votes.
"""
