"""The warnings that sklearn_iaa gives, so that a program can filter them or raise them."""

__all__ = ["AgreementWarning", "InputWarning"]


class AgreementWarning(UserWarning):
    """The votes cannot support the estimate, so the labels may be wrong.

    For example, agreement is at chance, few items have two votes, or the annotators
    seem to share their mistakes.

    See Also
    --------
    InputWarning : The input may not mean what it was taken to mean.

    Examples
    --------
    >>> import warnings
    >>> from sklearn_iaa import NoiseTransitionEstimator
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     noise = NoiseTransitionEstimator().fit([["x", "x"], ["y", "y"]])
    >>> caught[0].category.__name__
    'AgreementWarning'
    """


class InputWarning(UserWarning):
    """The input was accepted, but may not mean what it was taken to mean.

    For example, a table looks transposed, or gold names items that have no votes.

    See Also
    --------
    AgreementWarning : The votes cannot support the estimate.

    Examples
    --------
    >>> import warnings
    >>> from sklearn_iaa import Annotations
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     votes = Annotations.from_wide([["x", "x"], ["y", "y"]], gold={0: "z"})
    >>> caught[0].category.__name__
    'InputWarning'
    """
