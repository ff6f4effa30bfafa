from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("third-party data is not part of the project; expected it in ../shared/data")
    return folder


def pytest_make_parametrize_id(val, argname):
    """Bytes may hold a time, as gzip's do, and every worker must collect the same names."""
    return argname if isinstance(val, bytes) else None
