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


@pytest.fixture
def apart(tmp_path, monkeypatch):
    """In an empty folder: away from the project's own pyproject.toml, and a real job's summary."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
