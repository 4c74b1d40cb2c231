"""Whatever NumPy holds goes in, and `out` is honoured."""

import ctypes
import tracemalloc

import kasane as ks
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

DOUBLE = "(image)in > Double > (image)out{ (pixel)p@in{ p.V = p.V * 2; } }"
SHIFT = [[1, 0, 2], [0, 1, -1]]


def unaligned(a):
    moved = np.ndarray(a.shape, np.float32, bytearray(4 * a.size + 1), offset=1)
    moved[...] = a
    return moved


def in_record(a):
    records = np.zeros(a.shape, [("flag", "u1"), ("value", "u2")])
    records["value"] = a
    return records["value"]


FORMS = {
    "list": lambda a: a.tolist(),
    "memoryview": memoryview,
    "fortran": np.asfortranarray,
    "rows upwards": lambda a: a[::-1].copy()[::-1],
    "columns backwards": lambda a: a[:, ::-1].copy()[:, ::-1],
    "every other": lambda a: a.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "crop": lambda a: np.pad(a, 3)[3:-3, 3:-3],
    "one channel": lambda a: np.dstack([a, a // 2, a // 3])[:, :, 0],
    "unaligned": unaligned,
    "field": in_record,
    "nothing masked": np.ma.MaskedArray,
} | {
    kind: lambda a, kind=kind: a.astype(kind)
    for kind in ("f2", "f8", "g", "i8", "u8", ">u2", ">f4", ">i8")
}

OPERATIONS = {
    "dwt": lambda a, **out: ks.dwt(a, **out),
    "idwt": lambda a, **out: ks.idwt(a, dtype="f4", **out),
    "denoise": lambda a, **out: ks.denoise(a, sigma=9, dtype="f4", **out),
    "warp": lambda a, **out: ks.warp(a, SHIFT, fill=0, **out),
    "rfft2": lambda a, **out: ks.rfft2(a, **out),
    "stereo": lambda a, **out: ks.stereo(a, a, max_disparity=3, **out),
    "program": lambda a, **out: ks.load("d.ksn", text=DOUBLE, interpret=True)(a, **out),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_form_of_an_image_gives_the_same(name, small):
    image = small[:24, :40] // 2
    expected = OPERATIONS[name](image)
    for form, make in FORMS.items():
        result = OPERATIONS[name](make(image))
        assert result.dtype.isnative
        assert_allclose(result, expected, atol=0.02, rtol=1e-5, err_msg=form)


@pytest.mark.parametrize("name", OPERATIONS)
def test_out_of_any_layout_is_filled_and_returned(name, small):
    image = small[:24, :40].astype("f4")
    expected = OPERATIONS[name](image)
    wider = np.promote_types(expected.dtype, "f8")
    for out in (
        np.empty_like(expected),
        np.empty_like(expected, order="F"),
        np.empty_like(expected)[::-1],
        np.empty_like(expected, expected.dtype.newbyteorder()),
        np.empty_like(expected, wider),
        np.ma.masked_all_like(expected),
    ):
        assert OPERATIONS[name](image, out=out) is out
        assert_array_equal(np.asarray(out), expected)
    if expected.dtype == image.dtype:
        memory = np.pad(image, ((0, 5), (0, 0)))
        assert_array_equal(OPERATIONS[name](memory[:-5], out=memory[5:]), expected)
        assert_array_equal(OPERATIONS[name](image, out=image), expected)


def test_a_wrong_out_is_refused_and_untouched(small):
    for out, error, saying in (
        (np.zeros((3, 3), "f4"), ValueError, r"shape \(64, 80\), not \(3, 3\)"),
        (np.zeros(small.shape, "u1"), TypeError, "must be float32"),
        (np.broadcast_to(np.float32(0), small.shape), ValueError, "read-only"),
        ([[0]], TypeError, "NumPy array"),
    ):
        with pytest.raises(error, match=saying):
            ks.dwt(small, out=out)
        assert not np.any(out)


def test_zero_strides_and_bool(small):
    stripes = np.broadcast_to(small[0], small.shape)
    assert_array_equal(ks.dwt(stripes), ks.dwt(stripes.copy()))
    grey = np.broadcast_to(small[:, :, None], (*small.shape, 3))
    assert_array_equal(ks.dwt(grey)[:, :, 2], ks.dwt(small))
    assert_array_equal(ks.dwt(small > 90), ks.dwt((small > 90).astype("u1")))


@pytest.mark.parametrize("kind", ["?", "u1", "i2", "i8", "u8", "f2", "f4", "f8"])
def test_pictures_keep_their_type(kind, small):
    image = (small // 64).astype(kind)
    assert ks.denoise(image).dtype == kind
    moved = ks.warp(image, SHIFT)
    assert moved.dtype == kind
    assert_array_equal(moved[1:, :-2], image[:-1, 2:])


def test_wide_integers_keep_their_values(tmp_path):
    for values in ([[-5, 7]], [[0, 2**32 - 1]], [[-1, 2**53]]):
        ks.imwrite(tmp_path / "a.tif", values)
        assert ks.imread(tmp_path / "a.tif").tolist() == values
    with pytest.raises(ValueError, match="past 2"):
        ks.imwrite(tmp_path / "a.tif", [[2**53 + 1]])


def test_what_fits_is_not_copied(small):
    image = np.pad(small, 2).astype("f4")[-3:1:-1, 2:-2]
    out = np.empty((64, 90), "f4")[:, :80]
    tracemalloc.start()
    ks.dwt(image, out=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < image.nbytes / 4


def test_memory_is_used_again_only_when_no_view_is_left(photo):
    first = ks.dwt(photo)
    address, corner, kept = first.ctypes.data, first[:9, :9], first[:9, :9].copy()
    del first
    second = ks.dwt(255 - photo)
    assert_array_equal(corner, kept)
    del corner
    assert ks.dwt(photo).ctypes.data == address != second.ctypes.data


def test_what_is_no_image_is_refused():
    for value, error, saying in (
        ("left.png", FileNotFoundError, "left"),
        (None, TypeError, "not NoneType"),
        (np.ones((4, 4), complex), TypeError, "real numbers"),
        (np.ones(()), ValueError, r"shape is \(\)"),
        (np.ones((2, 3, 9, 9)), ValueError, "axes="),
        (np.ones((0, 9)), ValueError, "empty"),
        (np.broadcast_to(np.int64(1), (10**6, 10**6)), ValueError, "limit"),
    ):
        with pytest.raises(error, match=saying):
            ks.dwt(value)


def test_masked_values_stay_out_of_programs():
    image = np.ma.masked_equal(np.float32([[1, 2, -9, -9, 5]]), -9)
    text = "(image)in > F > (image)out{ (pixel)p@in{ p = p[-1, 0] + p[1, 0]; } }"
    assert ks.load("f.ksn", text=text, interpret=True)(image).tolist() == [[3, 3, None, None, 10]]
    assert image.data[0, 2] == -9
    (streamed,) = ks.load("f.ksn", text=text, interpret=True).stream([image])
    assert streamed.tolist() == [[3, 3, None, None, 10]]
    total = ks.load("f.m", text="function r = f(a)\nr = Sum(a);", interpret=True)
    with pytest.raises(ValueError, match="missing pixels, which would count"):
        total(image)
    assert total(image, missing="nearest") == 15


def test_masked_arrays_go_through(small, tmp_path):
    hidden = np.zeros(small.shape, bool)
    hidden[20:30, 30:50] = True
    image = np.ma.MaskedArray(np.where(hidden, 255, small).astype("u1"), hidden)
    clean = ks.denoise(image)
    assert_array_equal(clean.mask, hidden)
    assert_array_equal(clean.compressed(), ks.denoise(np.ma.array(small, mask=hidden)).compressed())
    assert ks.warp(image, SHIFT).mask[21:31, 28:48].all()
    assert_array_equal(ks.load("d.ksn", text=DOUBLE, interpret=True)(image).mask, hidden)
    assert_array_equal(np.isnan(ks.stereo(image, small, max_disparity=3)), hidden)
    with pytest.warns(ks.KasaneWarning, match="no place for a mask") as caught:
        ks.dwt(image, out=np.empty(image.shape, "f4"))
    assert caught[0].filename == __file__

    ks.imwrite(tmp_path / "a.tif", image)
    assert_array_equal(ks.imread(tmp_path / "a.tif").mask, hidden)
    assert_array_equal(next(ks.Frames(tmp_path / "a.tif")).mask, hidden)


def test_a_shape_is_read_while_its_buffer_is_held():
    """NumPy happens to keep a buffer's shape after its release. This exporter wipes it."""
    pixels = np.array([[5, 0, 0]], np.uint8)
    words = ctypes.c_ssize_t
    shape = (words * 2)(*pixels.shape)

    @ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(words), ctypes.c_int)
    def lend(exporter, view, flags):
        ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(pixels), view, flags)
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(pixels))
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(exporter))
        view[1], view[6] = id(exporter), ctypes.addressof(shape)  # Py_buffer's obj and shape
        return 0

    @ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
    def release(exporter, view):
        shape[:] = 0, 0

    lending, releasing = (ctypes.cast(slot, ctypes.c_void_p).value for slot in (lend, release))
    slots = (words * 6)(1, lending, 2, releasing)  # Py_bf_getbuffer and Py_bf_releasebuffer
    name = ctypes.create_string_buffer(b"tests.Exporter")
    spec = (words * 4)(ctypes.addressof(name), 0, 0, ctypes.addressof(slots))
    make_type = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p)
    exporter = make_type(("PyType_FromSpec", ctypes.pythonapi))(spec)()
    ks._core.fill_missing((exporter, pixels.copy()))
    assert pixels.tolist() == [[5, 5, 5]]
    assert shape[:] == [0, 0]
