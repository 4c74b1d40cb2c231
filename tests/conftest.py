"""Fixtures for the tests of the command. CTest sets the environment; the defaults suit build/."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAM = Path(os.environ.get("KASANE_PROGRAM", ROOT / "build/bin/kasane")).resolve()

# The package under test is the one that was built beside the command.
os.environ["PYTHONPATH"] = str(PROGRAM.parents[1] / "python")
sys.path.insert(0, os.environ["PYTHONPATH"])


class Kasane:
    """The command, run in a test's own folder."""

    def __init__(self, folder):
        self.program = PROGRAM
        self.folder = folder

    def run(self, *arguments, status=0, env=None, **options):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            **options,
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def fails(self, *arguments, saying, status=1, **options):
        """Expects one line that names the cause, no result and no new file."""
        before = set(self.folder.iterdir())
        done = self.run(*arguments, status=status, **options)
        assert saying in done.stderr
        assert len(done.stderr.splitlines()) == 1, done.stderr
        assert done.stdout == ""
        assert set(self.folder.iterdir()) == before


@pytest.fixture
def kasane(tmp_path):
    return Kasane(tmp_path)


@pytest.fixture(scope="session")
def contents():
    """All that a file says. ISA-L may deflate the same bytes in another way the next time."""
    import imagecodecs
    import tifffile

    def of_page(page):
        tags = {
            tag.name: repr(tag.value)
            for tag in page.tags
            if not tag.name.endswith(("Offsets", "ByteCounts", "SubIFDs"))
        }
        return tags, page.asarray().tobytes(), [of_page(level) for level in page.pages or ()]

    def contents(path):
        data = Path(path).read_bytes()
        if Path(path).suffix == ".png":
            return data.partition(b"IDAT")[0], imagecodecs.png_decode(data).tobytes()
        if Path(path).suffix != ".tif":
            return data
        with tifffile.TiffFile(path) as file:
            return [of_page(page) for page in file.pages]

    return contents


@pytest.fixture(scope="session")
def program():
    return PROGRAM


@pytest.fixture(scope="session")
def assets():
    return ROOT / "assets"


@pytest.fixture(scope="session")
def data():
    return Path(os.environ["KASANE_TEST_DATA"])


@pytest.fixture(scope="session")
def gl(tmp_path_factory):
    """Skips the test without OpenGL, except where that is required."""
    if Kasane(tmp_path_factory.mktemp("gl")).json("info")["gl"] is None:
        assert not (os.environ.get("CI") or os.environ.get("KASANE_REQUIRE_GL")), "no OpenGL"
        pytest.skip("no OpenGL")


@pytest.fixture(params=["cpu", "gl"])
def device(request):
    if request.param == "gl":
        request.getfixturevalue("gl")
    return request.param
