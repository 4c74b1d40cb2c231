"""kasane.compat.pywt against PyWavelets: the same call gives the same layout, types and numbers."""

import inspect
import warnings

import numpy as np
import pytest
import pywt
from kasane.compat import pywt as ours

pytestmark = pytest.mark.filterwarnings("ignore:Level value")
RANDOM = np.random.default_rng(1)


def assert_same(actual, expected, tolerance=None):
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        actual, expected = list(actual.values()), list(expected.values())
    if isinstance(expected, list | tuple):
        for one, other in zip(actual, expected, strict=True):
            assert_same(one, other, tolerance)
        return
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    tolerance = tolerance or (1e-5 if expected.dtype.char in "fF" else 1e-9)
    assert np.abs(actual - expected).max() <= tolerance * max(np.abs(expected).max(), 1)


def disturbed(coeffs):
    """No array has these coefficients, so the inverse is held to more than a round trip."""
    if isinstance(coeffs, dict):
        return {key: disturbed(band) for key, band in coeffs.items()}
    if isinstance(coeffs, list | tuple):
        return type(coeffs)(map(disturbed, coeffs))
    return coeffs + RANDOM.random(coeffs.shape).astype(coeffs.dtype)


def check(name, data, wavelet, device="cpu", forward=(), **shared):
    inverse = name.replace("dec", "rec") if "dec" in name else "i" + name
    tolerance = 1e-5 if device == "gl" else None
    expected = getattr(pywt, name)(data, wavelet, **dict(forward), **shared)
    actual = getattr(ours, name)(data, wavelet, **dict(forward), **shared, device=device)
    assert_same(actual, expected, tolerance)
    coeffs = disturbed(expected) if name == "dwt" else [disturbed(expected)]
    assert_same(
        getattr(ours, inverse)(*coeffs, wavelet, **shared, device=device),
        getattr(pywt, inverse)(*coeffs, wavelet, **shared),
        tolerance,
    )


def test_the_signatures_are_the_same():
    for name in ours.__all__:
        if inspect.isfunction(theirs := getattr(pywt, name)):
            expected = [(p.name, p.default) for p in inspect.signature(theirs).parameters.values()]
            own = inspect.signature(getattr(ours, name)).parameters.values()
            assert [(p.name, p.default) for p in own if p.name != "options"] == expected


def test_the_filters_are_the_same():
    assert ours.wavelist("bior") + ours.wavelist("rbio") == pywt.wavelist("bior") + pywt.wavelist(
        "rbio"
    )
    for name in ours.wavelist():
        expected = pywt.Wavelet(name).filter_bank
        np.testing.assert_allclose(ours.Wavelet(name).filter_bank, expected, atol=1e-10, rtol=0)
        for length in (1, 7, 64, 1001):
            assert ours.dwt_max_level(length, name) == pywt.dwt_max_level(length, name)


@pytest.mark.parametrize("mode", pywt.Modes.modes)
def test_every_mode_at_odd_sizes(mode, device):
    for dtype in ("f4", "f8") if device == "cpu" else ("f4",):
        for length in (2, 3, 5, 8, 37, 40001):
            levels = {"level": 3 if length > 8 else 1}
            for wavelet in ("haar", "db4", "bior3.5"):
                data = RANDOM.random(length).astype(dtype)
                check("wavedec", data, wavelet, device, levels, mode=mode)
                if length < 40:
                    check(
                        "dwt",
                        np.outer(data, np.ones(21, dtype)),
                        wavelet,
                        device,
                        mode=mode,
                        axis=0,
                    )
        check("wavedec2", RANDOM.random((67, 45)).astype(dtype), "bior4.4", device, mode=mode)
        colour = RANDOM.random((31, 50, 3)).astype(dtype)
        check("wavedec2", colour, "sym5", device, {"level": 2}, mode=mode, axes=(0, 1))
        check("wavedecn", RANDOM.random((13, 22, 35)).astype(dtype), "db2", device, mode=mode)


@pytest.mark.parametrize("mode", ["antireflect", "periodization"])
def test_arrays_that_are_taken_in_parts(mode):
    """A thread then has a few slabs at a time."""
    shapes = {(61, 83, 101): [None, (0, 2), (2, 1)], (9001, 75): [None, (1,)], (41, 30001): [None]}
    for shape, choices in shapes.items():
        data = RANDOM.random(shape, "f4" if mode == "antireflect" else "f8")
        for axes in choices:
            check("wavedecn", data, "db3", forward={"level": 2}, mode=mode, axes=axes)
    check("swt2", RANDOM.random((800, 600), "f4"), "db2", forward={"level": 2})


def test_bands_may_lie_anywhere(device):
    low, coarse, fine = pywt.wavedec(RANDOM.random((6, 90), "f4"), "db2", level=2)
    unaligned = np.frombuffer(b"." + fine.tobytes(), "f4", offset=1).reshape(fine.shape)
    coeffs = [np.asfortranarray(low), coarse[::-1], unaligned]
    assert_same(ours.waverec(coeffs, "db2", device=device), pywt.waverec(coeffs, "db2"))


@pytest.mark.parametrize("axes", [(0,), (3, 1), (-1, 0, 2), None])
def test_any_axes_in_any_order(axes, device):
    data = RANDOM.random((6, 9, 7, 4), "f4")
    check("wavedecn", data, "rbio1.3", device, {"level": 2}, axes=axes)
    check("dwtn", data.T[::-1], "coif1", device, axes=axes)


@pytest.mark.parametrize("norm", [False, True])
@pytest.mark.parametrize("trims", [False, True])
def test_stationary(trims, norm, device):
    wishes = {"level": 2, "trim_approx": trims}
    check("swt", RANDOM.random(4096, "f4") - 0.5, "db3", device, {"trim_approx": trims}, norm=norm)
    check("swt2", RANDOM.random((24, 44), "f4"), "sym4", device, wishes, norm=norm)
    check("swtn", RANDOM.random((8, 5, 12)), "haar", device, wishes, axes=(2, 0), norm=norm)
    data = RANDOM.random((16, 32), "f4")
    late = ours.swt2(data, "bior2.4", 2, 1, trim_approx=trims, device=device)
    assert_same(late, pywt.swt2(data, "bior2.4", 2, 1, trim_approx=trims))


def test_stationary_at_any_size_is_that_of_the_repeated_image(device):
    data = RANDOM.random((13, 21), "f4")
    coeffs = ours.swt2(data, "db4", 3, trim_approx=True, device=device)
    low, *details = pywt.swt2(np.tile(data, (8, 8)), "db4", 3, trim_approx=True)
    cut = [tuple(band[:13, :21] for band in bands) for bands in details]
    assert_same(coeffs, [low[:13, :21], *cut])
    assert_same(ours.iswt2(coeffs, "db4", device=device), data)


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", ">f8", "c8", "c16"])
def test_types(dtype):
    data = RANDOM.random((20, 24)) * 100
    check("wavedec2", (data + 1j * data[::-1] if "c" in dtype else data).astype(dtype), "db2")


def test_doubles_keep_their_precision():
    data = 1e9 + RANDOM.random(100_000)
    np.testing.assert_allclose(
        ours.wavedec(data, "haar")[-1], pywt.wavedec(data, "haar")[-1], atol=1e-6
    )


def test_wavelets_of_any_kind_and_for_each_axis(device):
    data = RANDOM.random((48, 131), "f4")
    check("wavedec", data, pywt.Wavelet("coif17"), device, {"level": 2})
    check("wavedec", data, pywt.Wavelet("own", RANDOM.random((4, 5)) - 0.5), device)
    check("wavedec2", data, ("db2", "bior2.2"), device, mode=("smooth", "periodization"))
    check("swt2", data[:, :128], ("db2", "haar"), device, {"level": 2})


def test_bands_may_be_missing_and_levels_none():
    coeffs = pywt.wavedec2(RANDOM.random((40, 52)), "db2", level=2)
    for some in ([None, *coeffs[1:]], [*coeffs[:2], (None, coeffs[2][1], None)], coeffs[:1]):
        assert_same(ours.waverec2(some, "db2"), pywt.waverec2(some, "db2"))
    assert_same(ours.idwt([1, 2, 3], None, "db2"), pywt.idwt([1, 2, 3], None, "db2"))
    assert_same(ours.wavedec([1, 2, 3], "db4"), pywt.wavedec([1, 2, 3], "db4"))


def test_what_is_wrong_is_named():
    data = np.ones((8, 8))
    for call, saying in (
        (lambda: ours.wavedec(data, "db99"), "db99"),
        (lambda: ours.wavedec(data, "haar", "wrap"), "wrap"),
        (lambda: ours.wavedec(data, "haar", level=-1), "-1"),
        (lambda: ours.wavedec(data, "haar", axis=2), "axis 2"),
        (lambda: ours.wavedecn(data, "haar", axes=(0, -2)), "unique"),
        (lambda: ours.dwt([1], "haar", "reflect"), "more than one"),
        (lambda: ours.dwt([], "haar"), "0 samples"),
        (lambda: ours.swt2(data, "haar", 40), "1 to 3"),
        (lambda: ours.waverec([data, data[:, :5]], "haar"), "shape"),
        (lambda: ours.waverec2([data, (data, data)], "haar"), "cH, cV, cD"),
        (lambda: ours.dwt(data, ours.Wavelet("long", np.ones((4, 200)))), "2 to 128"),
    ):
        with pytest.raises(ValueError, match=saying):
            call()
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="too high"):
        ours.wavedec(data, "db4", level=2)
