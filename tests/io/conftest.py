"""`kasane convert`, as the tests of files use it."""

import subprocess

import numpy as np
import pytest


class Converter:
    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def run(self, source, target, *flags, **how):
        command = [self.program, "convert", source, "-o", target, *flags]
        return subprocess.run(command, capture_output=True, cwd=self.folder, check=False, **how)

    def __call__(self, source, target, *flags, **how):
        """Converts, with nothing to say about it, and returns the output's path."""
        result = self.run(source, target, *flags, **how)
        assert (result.returncode, result.stderr) == (0, b"")
        return self.folder / target

    def read(self, source, **how):
        return np.load(self(source, "read.npy", **how))

    def write(self, array, target, *flags):
        np.save(self.folder / "written.npy", array)
        return self("written.npy", target, *flags)

    def refuse(self, source, target="refused.npy", *flags, **how):
        """Fails with one line, which is returned, and leaves the folder as it was."""
        before = sorted(self.folder.iterdir())
        result = self.run(source, target, *flags, **how)
        assert result.returncode in (1, 2)
        assert result.stderr.count(b"\n") == 1
        assert sorted(self.folder.iterdir()) == before
        return result.stderr.decode()


@pytest.fixture
def convert(kasane, monkeypatch):
    monkeypatch.chdir(kasane.folder)
    return Converter(kasane.program, kasane.folder)


@pytest.fixture
def noise():
    generator = np.random.default_rng(1)

    def make(shape, dtype=np.uint8):
        if np.dtype(dtype).kind == "f":
            return generator.normal(0, 100, shape).astype(dtype)
        limits = np.iinfo(dtype)
        return generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)

    return make
