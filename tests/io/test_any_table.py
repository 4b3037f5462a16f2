"""A drawn table gives its true votes or a refusal, and never other votes."""

import pytest

from .drawing import LAYOUTS, draw, labels_by_item
from .pasting import readings


@pytest.mark.parametrize("seed", range(5 * len(LAYOUTS)))
def test_the_true_votes_or_a_refusal_whose_readings_keep_their_promise(seed, tmp_path):
    path, truth, is_ordinary = draw(seed, tmp_path)
    found = readings(path)
    assert "" in found or not is_ordinary
    assert truth in map(labels_by_item, found.values())
