import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(os.environ.get("PROVSTAT_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real public files, which are not part of the project."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real public files are absent: set PROVSTAT_DATA to their folder")
    return REAL_DATA


@pytest.fixture
def cases():
    """The folder of small synthetic files."""
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def soffice():
    """The LibreOffice program."""
    return shutil.which("soffice") or pytest.skip("LibreOffice is not installed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report
