"""Fixtures for the viewer: the program, a virtual screen, and windows on it."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image
from screen import Screen, Window


def require(present, what):
    if not present:
        assert not os.environ.get("CI"), f"no {what}"
        pytest.skip(f"no {what}")


@pytest.fixture
def view(kasane, gl):
    """The command, where the viewer has been built."""
    require(kasane.program.with_name("kasane-view").exists(), "kasane-view")
    return kasane


@pytest.fixture(scope="session")
def screen(tmp_path_factory):
    require(shutil.which("Xvfb") and shutil.which("xdotool"), "Xvfb and xdotool")
    opened = Screen(tmp_path_factory.mktemp("screen"))
    yield opened
    opened.close()


@pytest.fixture
def open_window(view, screen):
    windows = []

    def start(*arguments, **options):
        windows.append(Window(screen, view, arguments, **options))
        return windows[-1]

    yield start
    for window in windows:
        window.process.kill()
        window.process.communicate()


@pytest.fixture
def save(tmp_path):
    """Writes an array as an image in the test's folder, and returns its name."""

    def write(name, pixels):
        Image.fromarray(np.asarray(pixels, np.uint8)).save(tmp_path / name)
        return name

    return write


@pytest.fixture
def photo(assets):
    return np.asarray(Image.open(assets / "coffee.png").convert("RGB"))
