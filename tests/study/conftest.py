import pytest

import casecast
from casecast.benchmark import Task

CLOSED = 'F("Pay claim" | "Reject claim")'


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A data folder with one simulated log."""
    path = tmp_path_factory.mktemp("data")
    casecast.simulate(300, seed=2).write_csv(path / "claims.csv")
    return path


@pytest.fixture(scope="session")
def task():
    return Task("rejected", "claims.csv", 'F("Reject claim")', keep=CLOSED, cap=5)
