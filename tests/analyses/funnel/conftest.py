from tests.analyses.midrange.conftest import hospitals, patients  # noqa: F401
