from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets, which are kept beside the checkout and not in it."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data folder ../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def examples():
    """The project's own example files."""
    return ROOT / "examples" / "data"


@pytest.fixture(scope="session")
def iris(examples):
    rows = np.loadtxt(examples / "Iris.csv", delimiter=",", skiprows=1, usecols=range(4))
    rows.flags.writeable = False
    return rows
