"""The model with a noise matrix for each annotator. docs/method.md describes it whole.

Terms
-----
twins
    Two annotators whose votes are all but identical.
tilt
    What is added to an annotator's log-odds of a right vote. Users see ``skill``, an accuracy.
strength
    How many votes the average annotator is worth in a row of one's own matrix.
slice
    The items that one annotator voted on.
margin
    How far a vote's evidence for its own class exceeds its mean evidence for the others.

Modules
-------
``fit`` runs the steps. ``twins`` and ``start`` give the votes their first weights, and ``slices``
looks at who voted on what. In each round, ``counts`` counts the votes against the current
probabilities, and ``shrinkage`` turns the counts into ``matrices``. ``confidence`` handles votes
that state probabilities. ``model`` makes probabilities from all those, and ``skill`` describes
the annotators.

``gold`` then fits a ``correction`` of the probabilities, as a weighted sum of ``features``.
``weighing`` applies the model and the correction to new votes.
"""
