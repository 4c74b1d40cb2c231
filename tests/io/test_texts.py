"""Programs and calibrations as people type and save them."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

CALIBRATION = "cam0=[100 0 8; 0 100 8; 0 0 1]\ndoffs=2\nbaseline=193.5\nndisp=4\n"
PROGRAMS = {
    "p.ksn": ("//", "(image)in > F > (image)out{\n(pixel)p@in{ p.V = p.V / 2; }\n}\n"),
    "p.m": ("%", "function r = f(a)\nr = floor(double(a) ... halved\n/ 2);\nend\n"),
}


def as_saved(text, comment):
    """With a byte-order mark, tabs, blank lines and comments, in each kind of line end and
    in the encodings of Windows."""
    typed = f"{comment} 半分 baseline=1\n\n" + text.replace(" ", "\t").replace(
        ";\n", f"; {comment} é\n\n"
    )
    yield from (
        (mark + typed.replace("\n", end)).encode() for mark, end in (("\ufeff", "\r\n"), ("", "\r"))
    )
    yield from (("\ufeff" + typed).encode(order) for order in ("utf-16-le", "utf-16-be"))
    yield f"{comment} 半分\n".encode("shift_jis") + text.encode()


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(kasane, convert, noise, name):
    np.save("a.npy", noise((4, 4)))
    comment, text = PROGRAMS[name]
    for saved in as_saved(text, comment):
        Path(name).write_bytes(saved)
        kasane.run("run", name, "a.npy", "-o", "b.npy", "--interpret")
        assert_array_equal(np.load("b.npy"), np.load("a.npy") // 2)
    Path(name).write_bytes(text.replace("/ 2", "/ ?").replace("\n", "\r").encode())
    line = 2 if name == "p.ksn" else 3
    assert f"{name}:{line}:" in kasane.run("run", name, "a.npy", "-o", "b.npy", status=1).stderr


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_with_another_suffix(kasane, convert, name):
    np.save("a.npy", np.uint8([[6, 9]]))
    comment, text = PROGRAMS[name]
    for opening in "", f"\n{comment} Notepad adds .txt\n":
        Path(f"{name}.txt").write_text(opening + text)
        kasane.run("run", f"{name}.txt", "a.npy", "-o", "b.npy", "--interpret")
        assert_array_equal(np.load("b.npy"), [[3, 4]])


def test_calibrations(kasane, convert, noise):
    np.save("a.npy", noise((16, 16)))
    words = ["stereo", "a.npy", "a.npy", "-o", "d.npy", "--calib", "c", "--depth-out", "z.npy"]
    for comment in "#", "//", "%":
        for saved in as_saved(CALIBRATION, comment):
            Path("c").write_bytes(saved)
            kasane.run(*words)
            np.testing.assert_allclose(np.load("z.npy"), 19350 / (np.load("d.npy") + 2), 1e-6)
    for text, saying in [
        (CALIBRATION + "baseline=200", "twice"),
        (CALIBRATION.replace("193.5", "193,5"), "decimal point"),
        (CALIBRATION.replace("193.5", "1 935"), "decimal point"),
    ]:
        Path("c").write_text(text)
        kasane.fails(*words, saying=saying)


@pytest.mark.parametrize("index", ["0, 1", "1, 5", "0:2, :", "17", "1:end + 1"])
def test_a_constant_index_outside_its_array_is_an_error(kasane, convert, index):
    np.save("a.npy", np.eye(4))
    Path("p.m").write_text(f"function r = f(a)\nr = a({index});")
    assert "outside" in kasane.run("run", "p.m", "a.npy", "-o", "b.npy", status=1).stderr


def test_a_constant_bounds_nan_from_either_side(kasane, convert):
    np.save("a.npy", np.float32([[np.nan, 3]]))
    Path("p.m").write_text("function r = f(a)\nr = [max(1, a), max(a, 1), min(2, a)];")
    kasane.run("run", "p.m", "a.npy", "-o", "b.npy", "--interpret")
    assert_array_equal(np.load("b.npy"), [1, 3, 1, 3, 2, 2])


def test_a_long_chain_of_statements_compiles(kasane, convert):
    Path("p.m").write_text("function v = f(v)\nfor i = 1:900\nv = abs(v - 3);\nend\nend")
    kasane.run("compile", "p.m", "--type", "float32", "-o", "p.c", "--max-memory", "100M")
