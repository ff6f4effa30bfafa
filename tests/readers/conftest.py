import shutil

import pytest

from benchmarks.logs import SAMPLES, unpack


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """Logs that real harnesses wrote against a mock endpoint, each with its expected.json."""
    return unpack(SAMPLES / "harness-logs.tar.xz", tmp_path_factory.mktemp("cases"))


@pytest.fixture
def copy_of(cases, tmp_path):
    """A case's logs, in a folder that the test may change."""
    return lambda case: shutil.copytree(cases / case / "logs", tmp_path / "logs")
