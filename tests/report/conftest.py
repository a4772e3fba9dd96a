import pytest


@pytest.fixture(autouse=True, scope="session")
def _application(qapp):
    """Type cannot be measured without one."""
