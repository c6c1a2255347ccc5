"""These tests change the account's own installation, so they run only when .ci/windows asks."""

import os

import pytest

from tests.addin.harness import Harness

collect_ignore_glob = [] if os.environ.get("PROVSTAT_BUNDLE") else ["test_*.py"]


@pytest.fixture(scope="module")
def harness():
    with Harness(com=True) as running:
        yield running


@pytest.fixture
def excel(harness):
    harness.restart()
    return harness
