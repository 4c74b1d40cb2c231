"""NPY against NumPy; PNM and PFM against their definitions."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("code", ["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"])
def test_npy_in_any_order(convert, noise, code):
    for shape in (70, 45), (70, 45, 3):
        array = noise(shape, code)
        for stored in array, np.asfortranarray(array), array.astype(">" + code):
            np.save("a.npy", stored)
            assert_array_equal(convert.read("a.npy"), array, strict=True)


@pytest.mark.parametrize(
    ("array", "dtype"),
    [
        (np.eye(3, dtype=bool), np.uint8),
        (np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(256, 256), np.float32),
        (np.array([[-(1 << 31), 5], [7, (1 << 31) - 1]]), np.int32),
        (np.asfortranarray(np.arange(24, dtype=">u8").reshape(2, 4, 3)), np.int32),
        (np.array([[-(1 << 63), (1 << 53) - 1]]), np.float64),
    ],
)
def test_npy_types_that_we_lack(convert, array, dtype):
    np.save("a.npy", array)
    assert_array_equal(convert.read("a.npy"), array.astype(dtype), strict=True)


@pytest.mark.parametrize(
    ("stored", "read"),
    [((6,), (1, 6)), ((5, 6, 1), (5, 6)), ((1, 5, 6), (5, 6)), ((1, 5, 6, 3), (5, 6, 3))],
)
def test_npy_shapes(convert, noise, stored, read):
    array = noise(stored)
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, array, version=(2, 0))
    assert_array_equal(convert.read("a.npy"), array.reshape(read), strict=True)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((2, 2), np.complex64), "'<c8'"),
        (np.array([["a"]]), "'<U1'"),
        (np.array([[None]]), "'|O'"),
        (np.zeros((2, 2), [("shape", "u1")]), "structured"),
        (np.zeros((2, 3, 8, 8)), "(2, 3, 8, 8)"),
        (np.zeros((0, 8)), "no pixels"),
        (np.array([[(1 << 53) + 1]]), "too large"),
    ],
)
def test_npy_that_is_no_image(convert, array, words):
    np.save("a.npy", array)
    assert words in convert.refuse("a.npy")


@pytest.mark.parametrize(
    ("data", "expected", "dtype"),
    [
        (b"P1\n# a comment\n3 1\n1 01", [[0, 255, 0]], np.uint8),
        (b"P2\r\n2 1 # \xe9\x87\x8d\r\n1023\r\n7\t1023\r\n", [[7, 1023]], np.uint16),
        (b"P3 1 1 100 1 2 3\n", [[[1, 2, 3]]], np.uint8),
        (b"P5 2 1 255\n\n ", [[10, 32]], np.uint8),
        (b"P5 2 1 255\r\n\n ", [[10, 32]], np.uint8),
        (b"P5 2 1 255\r\n ", [[10, 32]], np.uint8),
        (b"P5 2 1 255\n\n \n", [[10, 32]], np.uint8),
        (b"P5 1 1 65535\n\1\2", [[258]], np.uint16),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE X\nENDHDR\n\1\2", [[[1, 2]]], "u1"),
    ],
)
def test_pnm(convert, data, expected, dtype):
    Path("a").write_bytes(data)
    assert_array_equal(convert.read("a"), np.array(expected, dtype), strict=True)


def test_npy_of_several_arrays(convert):
    with open("a.npy", "wb") as file:
        np.save(file, np.eye(3))
        np.save(file, np.eye(3))
    assert "several arrays" in convert.refuse("a.npy")


def test_pnm_of_several_images(convert):
    Path("a").write_bytes(b"P5 1 1 255\na" * 2)
    assert "several images" in convert.refuse("a")


@pytest.mark.parametrize(("shape", "magic"), [((400, 300), b"Pf"), ((400, 300, 3), b"PF")])
def test_pfm_runs_upwards_with_infinity_for_unknown(convert, noise, shape, magic):
    array = noise(shape, np.float32)
    array[1, 2] = np.nan
    on_disk = np.where(np.isnan(array), np.inf, array)[::-1]
    expected = magic + b"\n300 400\n-1.0\n" + on_disk.astype("<f4").tobytes()
    assert convert.write(array, "a.pfm").read_bytes() == expected
    Path("big.pfm").write_bytes(magic + b"\r\n300 400\r\n1.0\r\n" + on_disk.astype(">f4").tobytes())
    for name in "a.pfm", "big.pfm":
        assert_array_equal(convert.read(name), array, strict=True)
