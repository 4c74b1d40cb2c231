import kasane as ks
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def noise(shape, dtype="f4"):
    parts = np.random.default_rng(1).uniform(-100, 100, (2, *shape))
    return (parts[0] + 1j * parts[1] if dtype[0] == "c" else parts[0]).astype(dtype)


def assert_near(found, expected):
    assert found.shape == expected.shape
    assert_allclose(found, expected, rtol=0, atol=2e-6 * np.abs(expected).max())


# The last two are transformed along z in place, and one has too few slices to deal them out.
@pytest.mark.parametrize(
    "shape",
    [(1, 1, 2), (1, 6, 5), (11, 7, 9), (40, 70, 64), (300, 3, 2), (70, 48, 90), (3, 150, 240)],
)
def test_as_numpy(shape):
    real, both = noise(shape), noise(shape, "c8")
    assert_near(ks.rfftn(real), np.fft.rfftn(real.astype(float)))
    assert_near(ks.fftn(both), np.fft.fftn(both.astype(complex)))
    assert_near(ks.ifftn(both), np.fft.ifftn(both.astype(complex)))
    half = both[..., : shape[2] // 2 + 1]  # which no real volume has
    assert_near(ks.irfftn(half, shape), np.fft.irfftn(half.astype(complex), shape, (0, 1, 2)))


def test_on_opengl(gl):
    real = noise((11, 6, 9))
    spectrum = ks.rfftn(real, device="gl")
    assert_near(spectrum, np.fft.rfftn(real))
    assert_near(ks.irfftn(spectrum, real.shape, device="gl"), real)
    assert_near(ks.fftn(real, device="gl"), np.fft.fftn(real))


@pytest.mark.parametrize("dtype", ["i2", "f8", "i8"])
def test_other_types_and_strides(dtype):
    volume = noise((6, 10, 16), dtype)[::-1, 1:, ::2]
    assert_near(ks.rfftn(volume), np.fft.rfftn(volume))
    assert_near(ks.fftn(volume), np.fft.fftn(volume))


def test_each_time_and_channel_is_a_volume():
    stack = noise((2, 5, 3, 6, 7))
    spectrum = ks.rfftn(stack, axes="TZCYX")
    assert_near(spectrum, np.fft.rfftn(stack, axes=(1, 3, 4)))
    out = np.empty_like(stack)
    assert ks.irfftn(spectrum, axes="TZCYX", out=out) is out
    assert_near(out, stack)


def test_the_operations_give_the_same():
    stack = noise((2, 5, 6, 7))
    spectrum = np.asarray(ks.run("rfftn", stack, axes="TZYX").spectrum)
    assert_array_equal(spectrum.view("c8")[..., 0], ks.rfftn(stack, axes="TZYX"))
    assert_near(np.squeeze(ks.run("irfftn", spectrum, axes="TZYXC", width=7).volume), stack)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="has no spectrum"):
        ks.irfftn(noise((4, 4, 3), "c8"), (4, 4, 8))
    with pytest.raises(TypeError, match="real volume"):
        ks.rfftn(noise((4, 4, 3), "c8"))
    with pytest.raises(ValueError, match="a volume has Z"):
        ks.fftn(noise((4, 4, 3)), axes="TYX")
    with pytest.raises(ValueError, match="empty"):
        ks.fftn(noise((0, 4, 3)))
