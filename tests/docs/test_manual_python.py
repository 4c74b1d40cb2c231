"""The guides run and print what they show, the option reference is current, and links lead on."""

import os
import re
import subprocess
import sys

import guides
import kasane as ks
import numpy as np
import options_page
import pytest
from guides import ROOT
from numpy.testing import assert_allclose

ENTRANCES = [ROOT / "README.md", guides.FOLDER / "README.md", *guides.PAGES]


def require(program, *siblings):
    for name in siblings:
        if not program.with_name(f"kasane-{name}").exists():
            assert not os.environ.get("CI"), f"no kasane-{name}"
            pytest.skip(f"kasane-{name} is not built")


def assert_shown(shown, printed):
    """Integers and words are exact. Decimals are within 1%, or 2 in their last place."""
    values = dict(re.findall(r"^(\w+): (.*)", printed, re.M))
    for key, value in (line.split(": ") for line in shown.splitlines()):
        for word, actual in zip(value.split(), values[key].split(), strict=True):
            if re.fullmatch(r"-?\d+\.\d+", word):
                last_place = 10.0 ** -len(word.partition(".")[2])
                assert float(actual) == pytest.approx(float(word), 0.01, 2 * last_place), key
            else:
                assert actual == word, key


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guides")
    subprocess.run([sys.executable, ROOT / "examples/python/guide_samples.py", folder], check=True)
    return folder


@pytest.fixture
def follow(samples, program, monkeypatch):
    def follow(name):
        page = guides.FOLDER / name
        outputs = guides.follow(page, samples, program)
        assert len(outputs) >= 2
        for shown, printed in outputs:
            assert_shown(shown, printed)
        assert all((samples / picture).exists() for picture in guides.pictures_of(page))

    monkeypatch.chdir(samples)
    return follow


def test_depth(follow, assets):
    follow("depth.md")
    found = ks.register("rectified.jpg", assets / "motorcycle_left.png", model="homography")
    depth = ks.imread("depth.png")
    disparity = ks.warp(assets / "motorcycle_truth.tif", found, depth.shape)
    truth = 994.978 * 193.001 / (disparity + 31.086)  # by Middlebury's calibration
    assert truth[170, 380] == pytest.approx(2290, abs=10)
    assert np.nanmedian(np.abs(depth / truth - 1)[depth > 0]) < 0.005


def test_scan(follow, program, gl):
    require(program, "view")
    follow("scan.md")
    tiles = ks.stitch("scan.ome.tif", channel="DAPI", flat="auto").tiles
    corners = np.load("true_corners.npy")
    assert_allclose([(tile.x, tile.y) for tile in tiles], corners - corners.min(0), atol=0.05)


def test_drift(follow):
    follow("drift.md")
    track = np.loadtxt("drift.csv", delimiter=",", skiprows=1, usecols=(2, 3))
    assert_allclose(track, np.load("true_drift.npy"), atol=0.3)


def test_displacement(follow):
    follow("displacement.md")
    x, y, dx, dy = np.loadtxt("vectors.csv", delimiter=",", skiprows=1, usecols=range(4)).T
    misses = np.c_[dx, dy] - np.load("true_field.npy")[y.astype(int), x.astype(int)]
    assert np.sqrt(np.nanmean(misses**2)) < 0.1


def test_terrain(follow, program):
    """The guide itself compares its model with the truth."""
    require(program, "dem")
    follow("terrain.md")


def test_the_readme_s_commands_run(samples, program, monkeypatch):
    require(program, "dem")
    monkeypatch.chdir(samples)
    commands = re.findall(r"\| `(kasane .*)` \|", (ROOT / "README.md").read_text())
    assert len(commands) == len(guides.PAGES)
    guides.run_block("sh", "\n".join(commands), program)


def test_every_guide_is_followed():
    assert all(f"test_{page.stem}" in globals() for page in guides.PAGES)


def test_the_option_reference_is_current(program):
    require(program, "dem", "view")
    assert options_page.PAGE.read_text() == options_page.text(program), "scripts/guides --refresh"


@pytest.mark.parametrize("page", guides.PAGES, ids=lambda page: page.stem)
def test_a_guide_names_only_options_of_its_commands(page):
    text = page.read_text()
    known = set()
    for section in options_page.PAGE.read_text().split("\n## "):
        command = section.partition("\n")[0]
        if command == "Every command" or f"kasane {command} " in text:
            known |= set(re.findall(r"^\| `--(?:\[no-\])?([\w-]+)", section, re.M))
    assert set(re.findall(r"[ `]--(?:no-)?([\w-]+)", text)) <= known


def links_of(page):
    links = re.findall(r'(?:\]\(|src="|href=")([^)"#]*)#?([^)"]*)', page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


@pytest.mark.parametrize("page", ENTRANCES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_readme_links_every_page():
    linked = {target for target, _ in links_of(ROOT / "README.md")}
    assert {page.resolve() for page in (ROOT / "docs").rglob("*.md")} <= linked


def test_the_example_that_tries_a_wheel(assets):
    example = ROOT / "examples/python/three_jobs.py"
    subprocess.run([sys.executable, example, assets, ROOT / "examples/programs"], check=True)
