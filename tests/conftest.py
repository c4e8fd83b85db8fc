import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def reference():
    """The folder of reference data, which is not part of the project."""
    folder = os.environ.get("ANNLAB_REFERENCE_DATA")
    if not folder:
        pytest.skip("ANNLAB_REFERENCE_DATA is not set")
    return Path(folder)
