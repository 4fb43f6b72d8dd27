import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public logs and exports, which are not part of the project."""
    if not os.environ.get("CASECAST_DATA"):
        pytest.skip("set CASECAST_DATA to the folder that holds logs/ and exports/")
    return Path(os.environ["CASECAST_DATA"])
