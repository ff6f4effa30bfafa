import pytest


@pytest.fixture(autouse=True)
def _in_an_empty_folder(apart):
    """Every test here writes files."""
