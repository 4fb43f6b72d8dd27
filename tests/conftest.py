import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import casecast
from casecast.workers.threads import one_thread_for_jax

one_thread_for_jax()  # Some tests use JAX before any training does.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public logs and exports, which are not part of the project."""
    if not os.environ.get("CASECAST_DATA"):
        pytest.skip("set CASECAST_DATA to the folder that holds logs/ and exports/")
    return Path(os.environ["CASECAST_DATA"])


@pytest.fixture(scope="session")
def claims():
    """A simulated export, with open and closed cases."""
    return casecast.simulate(400, seed=1)


@pytest.fixture(scope="session")
def fast_model(claims):
    return casecast.train(claims, 'F("Reject claim")', cost="cost", preset="fast")


@pytest.fixture(scope="session")
def model(claims):
    """The default preset, with its LSTM, on a rule that has both a deadline and an automaton."""
    return casecast.train(claims, 'F("Reject claim") | duration > 30d', cost="cost")


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, no other event loop can."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("put chromium on PATH to test the pages")
    quiet = "gpu quic background-networking component-update sync"
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in quiet.split())]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """A tab of headless Chromium."""
    with browser.new_context(http_credentials={"username": "", "password": "secret"}) as context:
        yield context.new_page()
