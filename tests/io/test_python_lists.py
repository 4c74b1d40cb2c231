"""The order in which a list of files is taken."""

import warnings

import kasane as ks
import numpy as np
import pytest


def write(folder, names):
    """Each file holds its place in `names`."""
    for place, name in enumerate(names):
        ks.imwrite(folder / name, np.full((4, 4), place, np.uint8))


@pytest.mark.parametrize("pattern", ["f{}.tif", "day2_{}_raw.png"])
def test_a_shells_order_is_undone(kasane, pattern):
    names = [pattern.format(number) for number in range(1, 13)]
    write(kasane.folder, names)
    (kasane.folder / "copy.m").write_text("function B = copy(A)\nB = A;\n")
    done = kasane.run("run", "copy.m", *sorted(names), "-o", "out.tif")
    assert "order of their numbers" in done.stderr
    assert list(ks.imread(kasane.folder / "out.tif")[:, 0, 0]) == list(range(12))


def test_pythons_sorted_list(tmp_path):
    write(tmp_path, [f"f{number}.tif" for number in range(12)])
    paths = sorted(tmp_path.iterdir())
    with pytest.warns(ks.KasaneWarning, match="order of their numbers"):
        ks.convert(paths, tmp_path / "out.tif")
    assert list(ks.imread(tmp_path / "out.tif")[:, 0, 0]) == list(range(12))
    assert [frame[0, 0] for frame in ks.Frames(paths)] == [int(path.stem[1:]) for path in paths]


@pytest.mark.parametrize(
    "stems", ["f10 f9 f8", "f2 f10 f1", "f01 f10 f02", "z0.1 z0.15 z0.2", "b10 a2", "f8 f9 f10"]
)
def test_any_other_order_is_meant(tmp_path, stems):
    names = [f"{stem}.tif" for stem in stems.split()]
    write(tmp_path, names)
    with warnings.catch_warnings(action="error"):
        ks.convert([tmp_path / name for name in names], tmp_path / "out.tif")
    assert list(ks.imread(tmp_path / "out.tif")[:, 0, 0]) == list(range(len(names)))
