"""Ordinary MATLAB functions give the values and classes that Octave gives."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat, savemat

FOLDER = Path(__file__).parent / "matlab"
PROGRAMS = sorted(FOLDER.glob("*.m"))
GROUPS = [PROGRAMS[first : first + 8] for first in range(0, len(PROGRAMS), 8)]
needs_octave = pytest.mark.skipif(not shutil.which("octave-cli"), reason="no Octave")

# Each is the body of a function r = f(I, J, RGB, D, S). There are too many to compile.
SNIPPETS = [
    "r = -I + ~J;",
    "r = I ./ (J - 90);",
    "r = int8(I) - int8(J) * 2;",
    "r = abs(int8(-double(I)));",
    "r = I .^ 2 + mod(J, 7) + rem(J, 0.5 + 1);",
    "r = I + S;",
    "r = log(double(I)) + sin(double(I) - double(J)) + double(J .^ 0.9);",
    "r = S .* D;",
    "r = (I > 99) + (J > 99);",
    "r = max(I > 99, J > 99);",
    "r = max(D, 0 ./ (I > 120) + 0);",
    "r = [I, D * 300; J, S];",
    "r = uint8(im2double(I) * 127.5);",
    "r = [sum(I); prod(I(1:3, :)); mean(I); max(I); median(I(1:5, :))];",
    "r = [sum(I); mean(I, 1); var(D); std(D, 1)];",
    "r = sum(sum(RGB, 3), 2);",
    "r = mean(mean(RGB));",
    "r = squeeze(max(RGB, [], 1));",
    "r = [nnz(I > 99), numel(I(I > 99)), sum(D(I > 99)), std(D(I > 99))];",
    "r = [min(D(I > 99)), mean2(I), std2(D)];",
    "[low, at] = min(D(:)); r = [low, at];",
    "[h, w] = size(RGB); r = [h, w, ndims(RGB), length(RGB), size(RGB, 4)];",
    "r = sort(I, 1, 'descend');",
    "r = cumsum(RGB, 3) + cumsum(RGB) + cumsum(RGB, 2);",
    "r = cumsum(S(1, :)) + cumsum(S(1, :), 1);",
    "r = [diff(I, 2); diff(I)];",
    "r = [gradient(D(2, :), 0.5), gradient(D(:, 2))'];",
    "[x, y] = gradient(S, 2, 3); r = x - y;",
    "r = [flipud(RGB), fliplr(RGB), flip(RGB, 3), rot90(RGB, 2)];",
    "r = [rot90(I), rot90(I, -1), I'];",
    "t = reshape(I, [], 19); r = t(2:3, :);",
    "r = repmat(I(1:2, 1:3), 2);",
    "r = circshift(RGB, [40, -3, 1]);",
    "r = padarray(I, [25, 2], 'symmetric', 'pre');",
    "r = padarray(I, 2, 'circular');",
    "r = conv2(D, [1 2; 3 4; 5 7], 'same') + filter2([1 2; 3 4; 5 7], D);",
    "r = conv2(S, [1 2 3 4], 'valid');",
    "r = imfilter(RGB, [1 2 3] / 8, 'full');",
    "r = imfilter(I, [1 2; 3 4] / 8, 9);",
    "r = imfilter(D, [1 2 3 5], 'conv', 'symmetric');",
    "r = medfilt2(D, [2, 4], 'symmetric');",
    "r = ordfilt2(I, 9, ones(3)) - ordfilt2(I, 1, ones(2));",
    "r = imdilate(S, ones(2, 4)) - imerode(S, [1 0; 1 1]);",
    "r = imclose(RGB, strel('diamond', 1));",
    "r = imerode(I > 99, [0 1 1]);",
    "r = [im2uint8(im2uint16(I) + 99), im2uint8(S), im2uint8(I > 99)];",
    "r = [imcomplement(I), imabsdiff(I, J)];",
    "x = im2double(RGB) ./ (I > 120) .* (I > 120); r = max(x, [], 3) + min(x, [], 3);",
    "x = im2double(RGB); x(2, 3, 1) = NaN; r = median(x, 3);",
    "r = bsxfun(@minus, D, mean(D)) + arrayfun(@(x) x ^ 2 + 1, D);",
    "r = I(sub2ind(size(I), [1 2; 3 4], [5 6; 7 8])); assert(isequal(size(r), [2 2]));",
    "r = sind(D * 90) + cosd(D) + atan2d(D, 1) + deg2rad(D) + rad2deg(D);",
    "r = horzcat(vertcat(I, J), vertcat(imtophat(I, ones(3)), imbothat(I, ones(3))));",
    "r = [im2bw(I, 0.5), im2bw(RGB, 0.4)];",
    "r = mat2gray(I) + rgb2gray(im2double(RGB));",
    "r = [linspace(0, 1, 4); eye(2, 4); ones(1, 4, 'single')];",
    "r = I; r(:) = J(end:-1:1); r(5) = 0; r([7 9]) = [1 2];",
    "r = I(1:2, 1:2); r(4, 5) = 9;",
    "r = zeros(size(I)); r(:, 2) = I(:, 3); r = r - 300;",
    "r = false(size(I)); r(2, :) = I(2, :) > 99;",
    "r = []; for k = 1:3, r(end + 1) = k ^ 2; end; r = [r, []];",
    "r = I; for k = 1:0, r = J; end",
    "r = I; for k = 1:numel(I), r(k) = J(k) / 2; end",
    "r = D; for i = size(D, 1):-2:1, r(i, :) = r(i, :) * i; end",
    "r = D; for i = 2:size(D, 1), r(i, :) = r(i, :) + r(i - 1, :); end",
    "r = RGB; for i = 1:19, for j = 1:37, r(i, j, :) = RGB(i, j, [3 1 2]); end; end",
    "r = D; for b = 1:6:30, for j = b:b + 5, r(2, j) = b; end; end; r(1) = b + j;",
    "r = D; for b = 1:6, r(:, (b - 1) * 6 + 1:b * 6) = b; end",
    "r = D; for i = 1:19, for j = 1:37, if i > 1, r(i, j) = D(i - 1, j); end; end; end",
    "r = D; w = 1:2; for j = 2:37, w(1) = D(j); w(2) = j; r(1, j) = sum(w); end; r(2) = w(1);",
    "t = D(1, :); for i = 1:19, for j = 1:37, t(j) = i * D(i, j); end; r(i, :) = t; end",
    "for j = 1:37, w = D(1:3, max(j - 2, 1):min(j + 2, end)); r(j) = std(w(:)) + numel(w); end",
    "for j = 1:19, k = max(j - 1, 1):min(j + 1, 19); r(j) = mean(max(D(k, k) .* D(k, k))); end",
    "for j = 1:37, t = 0; for k = max(1, j - 3):j, t = t + k * D(1, k); end; r(j) = t; end",
    "for k = 1:6, r(:, :, k) = filter2(ones(k), D); end",
    "switch class(I), case {'int8', 'uint8'}, r = I; otherwise, r = D; end",
    "r = J; if ndims(I) == 2, return; end; error('never');",
]

ERRORS = {
    "r = imfiltr(I, 1);": "2:5: unknown function 'imfiltr'; the nearest is 'imfilter'",
    "level = 1; r = I > levle;": "unknown variable or function 'levle'; the nearest is 'level'",
    "r = imfilter(I, ones(3), 'mirror');": '2:5: unknown option "mirror"',
    "r = imfilter(I);": "expected more arguments for imfilter",
    "r = I + uint16(I);": "cannot combine uint8 with uint16",
    "r = I; for j = 2:37, r(1, j) = r(1, j - 1); end": "the same element of 'r'",
    "r = I; for j = 1:37, r(1, j) = sum(r(:)); end": "the same element of 'r'",
    "r = 1:256; for j = 1:37, r(I(j)) = r(I(j)) + 1; end": "the same element of 'r'",
    "r = I; t = 0; for j = 1:37, t = t + 1; r(j) = t; end": "'t' carries a value",
    "r = I; t = 0; for j = 1:37, if I(j) > 9, t = j; end; r(j) = 1; end; r = t;": "'t' carries",
    "r = I; for j = 1:37, r(1, j) = I(1, j + 1); end": "the index 38 lies outside",
    "r = 0; for i = 1:60, for j = 1:60, r = r + I(i + j); end; end": "'r' carries a value",
    "r = I; if I(1) > 9, r(1, 40) = 0; end": "make it first",
    "r = I; w = [0 0]; for j = 1:37, w(1) = j; r(j) = w(2); w(2) = j; end": "element of 'w'",
    "r = I; w = 1:2; for j = 1:37, if I(j), w(:) = j; end; r(j) = w(1); end": "element of 'w'",
    "r = I; w = [0 0]; for j = 1:37, r(j) = w(1) > 5; w(:) = j; end": "element of 'w'",
    "r = I(I > 9);": "depends on the data",
    "r = I; r(I > 9) = I(I > 8);": "the same mask",
    "r = I; r(1:2, :) = I(1:3, :);": "cannot assign an array of 3x37 to a part of 2x37",
    "if I(1) > 9, t = I(2); else, t = 0; end; r = t - 1;": "class of this value depends",
}


@pytest.fixture(scope="module")
def images(photo):
    """By the names that the programs give their inputs."""
    colour = photo[:19, :37].copy()
    colour[0, 0] = 0
    return {
        "I": colour[..., 0],
        "J": colour[::-1, :, 1],
        "RGB": colour,
        "D": colour[..., 1] / 255,
        "S": (colour[..., 2] / 255).astype(np.float32),
        "bands": np.dstack([colour, colour[::-1, :, 0]]) * np.uint16(200) + np.uint16(1),
    }


def call_of(program):
    return re.search(r"\w+\(.*?\)", program.read_text())[0]


def snippet_source(number):
    return f"function r = snippet{number}(I, J, RGB, D, S)\n{SNIPPETS[number]}\nend\n"


@pytest.fixture(scope="module")
def from_octave(images, tmp_path_factory):
    folder = tmp_path_factory.mktemp("octave")
    savemat(folder / "images.mat", images)
    calls = {program.stem: call_of(program) for program in PROGRAMS}
    for number in range(len(SNIPPETS)):
        (folder / f"snippet{number}.m").write_text(snippet_source(number))
        calls[f"snippet{number}"] = f"snippet{number}(I, J, RGB, D, S)"
    script = "pkg load image; load images.mat;"
    script += "".join(f"results.{name} = {call};" for name, call in calls.items())
    script += "save -v6 results.mat -struct results"
    paths = ["--path", FOLDER, "--path", FOLDER / "reference"]
    subprocess.run(
        ["octave-cli", "--norc", "--no-history", *paths, "--eval", script], cwd=folder, check=True
    )
    return loadmat(folder / "results.mat")


def check(actual, expected, name, device="cpu"):
    """Integers are equal. Octave adds reals in another order, and textures hold no doubles."""
    actual = np.atleast_2d(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
    precision = {"float32": 1e-5, "float64": 1e-12 if device == "cpu" else 1e-6}.get(
        expected.dtype.name, 0
    )
    tolerance = precision * np.abs(expected[np.isfinite(expected)].astype(float)).max()
    np.testing.assert_allclose(actual.astype(float), expected, 0, tolerance, err_msg=name)


def run_together(kasane, images, calls, sources, *flags):
    """One program with an output for each call, which saves starting a compiler for each."""
    for name, image in images.items():
        np.save(kasane.folder / f"{name}.npy", image)
    lines = [
        f"function [{', '.join(f'of_{name}' for name in calls)}] = together({', '.join(images)})"
    ]
    lines += [f"of_{name} = {call};" for name, call in calls.items()]
    (kasane.folder / "together.m").write_text("\n".join([*lines, "end", *sources]))
    kasane.run("run", "together.m", *(f"{name}.npy" for name in images), "-o", "{}.npy", *flags)
    return {name: np.load(kasane.folder / f"of_{name}.npy") for name in calls}


@needs_octave
@pytest.mark.parametrize("group", GROUPS, ids=lambda group: f"{group[0].stem}-{group[-1].stem}")
def test_functions(kasane, images, from_octave, device, group):
    calls = {program.stem: call_of(program) for program in group}
    sources = [program.read_text() for program in group]
    for name, result in run_together(kasane, images, calls, sources, "--device", device).items():
        check(result, from_octave[name], name, device)


@needs_octave
@pytest.mark.parametrize("number", range(len(SNIPPETS)), ids=SNIPPETS)
def test_snippet(kasane, images, from_octave, number):
    name = f"snippet{number}"
    calls = {name: f"{name}(I, J, RGB, D, S)"}
    results = run_together(kasane, images, calls, [snippet_source(number)], "--interpret")
    check(results[name], from_octave[name], name)


@pytest.mark.parametrize("body", ERRORS)
def test_error(kasane, images, body):
    np.save(kasane.folder / "I.npy", images["I"])
    (kasane.folder / "f.m").write_text(f"function r = f(I)\n{body}\nend")
    assert ERRORS[body] in kasane.run("run", "f.m", "I.npy", "-o", "r.npy", status=1).stderr


def test_the_pixel_language_names_the_nearest_function(kasane, images):
    np.save(kasane.folder / "I.npy", images["I"])
    source = "(image)in > F > (image)out{ (pixel)p@in{ p.V = sqtr(p.V); } }"
    (kasane.folder / "f.ksn").write_text(source)
    said = kasane.run("run", "f.ksn", "I.npy", "-o", "r.npy", status=1).stderr
    assert "unknown function 'sqtr'; the nearest is 'sqrt'" in said


def test_functions_of_doubles(run, device):
    """Each result is shown whole, as a sum of three singles, since textures hold no doubles."""
    x = np.r_[np.random.default_rng(0).normal(0, 9, 200), 0, 1, -1, 1e4].astype(np.float32)
    source = """function r = f(x)
        x = double(x);
        y = [exp(x / 200); log(abs(x) + 1e-9); sin(x); cos(x); atan2(x, 2 - x); abs(x) .^ 0.3];
        high = single(y);
        middle = single(y - double(high));
        r = cat(3, high, middle, single(y - double(high) - double(middle)));
    end"""
    actual = run(source, x, flags=["--device", device]).astype(float).sum(2)
    x = x.astype(float)
    expected = [np.exp(x / 200), np.log(abs(x) + 1e-9), np.sin(x), np.cos(x)]
    np.testing.assert_allclose(actual, [*expected, np.arctan2(x, 2 - x), abs(x) ** 0.3], 1e-14)


def test_the_papers_language_does_not_saturate(run, images):
    source = "function r = f(A, B)\nr = Map(@(a, b) (a - b) + (b - a), A, B);\nend"
    assert not run(source, images["I"], images["J"], flags=["--interpret"]).any()


def test_a_variable_named_like_the_papers_functions_leaves_a_file_plain(run, images):
    source = "function r = f(A)\nSize = size(A);\nr = (A - 255) + Size(1);\nend"
    assert (run(source, images["I"], flags=["--interpret"]) == 19).all()


def test_the_papers_language_keeps_the_fractions_of_doubles(run, images):
    source = "function r = f(A)\nr = double(A) / Max(A);\nend"
    expected = images["I"] / images["I"].max()
    np.testing.assert_array_equal(run(source, images["I"], flags=["--interpret"]), expected)
