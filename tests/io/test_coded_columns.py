"""A column's shortcuts give what the plain way does."""

from itertools import product

import numpy as np
import pytest

from sklearn_iaa.io._table import Column


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
@pytest.mark.parametrize("texts", [["a"], [""], ["a", "", "b", "c"]])
def test_every_short_column(texts, dtype):
    for codes in (c for n_rows in range(5) for c in product(range(len(texts)), repeat=n_rows)):
        column = Column(np.array(codes, dtype), np.array(texts, dtype=object))
        cells = [texts[code] for code in codes]
        compact = column.compact()
        assert compact.tolist() == cells
        assert compact.texts.tolist() == list(dict.fromkeys(cells))
        assert column.n_distinct == len(set(cells) - {""})
        assert column.test("a".__eq__).tolist() == [cell == "a" for cell in cells]
