"""The notes of coefficient files."""

import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

NOTE = "kasane dwt wavelet=db4 levels=2 border=periodic type=uint8"


@pytest.fixture
def source(convert, noise):
    np.save("a.npy", noise((20, 32)))
    return np.load("a.npy")


def transform(kasane, name, wavelet):
    kasane.run("dwt", "a.npy", "-o", name, "--wavelet", wavelet, "--levels", 2)


def assert_inverts(kasane, name, source, *flags):
    assert kasane.run("idwt", name, "-o", "b.npy", *flags).stderr == ""
    assert_allclose(np.load("b.npy"), source, atol=1e-3)


@pytest.mark.parametrize(("shape", "flags"), [((20, 32), []), ((3, 20, 32), ["--axes", "ZYX"])])
def test_an_npy_header_has_only_what_numpy_writes(kasane, convert, noise, shape, flags):
    np.save("a.npy", noise(shape))
    kasane.run("dwt", "a.npy", "-o", "c.npy", "--wavelet", "db4", *flags)
    plain = io.BytesIO()
    np.save(plain, np.load("c.npy", mmap_mode="r"))
    data = Path("c.npy").read_bytes()
    assert data.startswith(plain.getvalue())
    assert_inverts(kasane, Path("c.npy").rename("moved.npy"), np.load("a.npy"))
    Path("c.npy").write_bytes(data[: data.index(b" levels")])
    kasane.fails("idwt", "c.npy", "-o", "b.npy", saying="cut off")


def test_notes_in_their_older_places(kasane, source):
    transform(kasane, "c.npy", "db4")
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': (20, 32), }} # {NOTE}"
    start = b"\x93NUMPY\1\0\xf6\0" + header.ljust(245).encode() + b"\n"
    Path("old.npy").write_bytes(start + np.load("c.npy").tobytes())
    assert_inverts(kasane, "old.npy", source)
    transform(kasane, "c.pfm", "db4")
    Path("c.pfm.kasane-note").write_text(NOTE + "\n")
    assert_inverts(kasane, "c.pfm", source)


def test_a_pfm_never_takes_another_runs_note(kasane, convert, source):
    transform(kasane, "c.pfm", "haar")
    transform(kasane, "other.pfm", "db4")
    shutil.copy("other.pfm", "c.pfm")
    kasane.fails("idwt", "c.pfm", "-o", "b.npy", saying="changed since its note")
    assert_inverts(kasane, "c.pfm", source, "--wavelet", "db4", "--levels", 2)
    convert("a.npy", "c.pfm")
    assert not Path("c.pfm.kasane-note").exists()


def test_a_kill_between_the_two_files_leaves_either_with_its_note(kasane, source):
    transform(kasane, "earlier.pfm", "haar")
    transform(kasane, "new.pfm", "db4")
    earlier = re.sub(r"crc32=\w+ ", "", Path("earlier.pfm.kasane-note").read_text())
    Path("c.pfm.kasane-note").write_text(Path("new.pfm.kasane-note").read_text() + earlier)
    for name in "earlier.pfm", "new.pfm":
        assert_inverts(kasane, shutil.copy(name, "c.pfm"), source)
