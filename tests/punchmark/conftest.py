import gzip
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from limen.api import punchmark
from limen.cli.punchmark import main
from limen.core.canonical import dumps, sha256
from limen.core.files import write_folder
from limen.readers.sidecar import declared_files
from limen.synth.archives import WINDOW, Planted


class Lab:
    """Three invented routes, models fitted on them, and ways to make more of their archives."""

    planted = Planted(clusters=30, separation=0.6, cluster_effect=0.3)
    a, b, c = planted.names
    formats = Path(__file__).parent / "formats"

    def __init__(self, folder):
        self.folder, self.training = folder, folder / "training"
        for number, route in enumerate(self.planted.names):
            self.write(self.training, self.planted.rows("task", number), route)

    def model(self, detector="contrast"):
        path = self.folder / f"{detector}.pmk-model.json"
        if not path.exists():
            grids = {"m_grid": (25, 150), "n_null": 1000, "n_splice": 200}
            path.write_bytes(dumps(punchmark.fit(self.training, detector=detector, **grids)))
        return path

    def fresh(self, rho=0.0):
        return self.planted.substituted("task", 0, 1, rho, batch=1)

    def write(self, folder, rows, route=a, task="task"):
        files = declared_files(task, route, rows, WINDOW, "test")
        for name in files:  # a test may have edited an earlier one
            (Path(folder) / name).unlink(missing_ok=True)
        write_folder(Path(folder), files)
        return Path(folder) / next(iter(files))

    def write_lines(self, folder, lines):
        """An archive of these JSON values, with a sidecar that matches it."""
        path = self.write(folder, self.fresh()[:1])
        path.write_bytes(gzip.compress("".join(json.dumps(x) + "\n" for x in lines).encode()))
        self.edit(f"{path}.window.json", archive_sha256=sha256(path.read_bytes()))
        return path

    def edit(self, path, **fields):
        Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | fields))


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("lab"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run `punchmark` in an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def invoke(*words, exits=0):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    return invoke


@pytest.fixture
def formats(lab, tmp_path):
    """A copy of the files that earlier releases wrote."""
    return Path(shutil.copytree(lab.formats, tmp_path / "formats"))
