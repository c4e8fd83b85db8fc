from dataclasses import replace

import numpy as np
import pytest

from annlab.exchange import python


def test_an_undefined_derived_input_is_refused(derived):
    names, rows = {}, derived.encoding.decode(derived.domain.anchors[:3])
    exec(python.python_source(replace(derived, domain=None)), names)
    rows.iloc[1, 0] = 0.0
    with pytest.raises(ValueError, match="Row 1: 'r' is undefined"):
        names["predict"](rows)
    assert np.isnan(derived.predict(rows)).all(axis=1).tolist() == [False, True, False]
