"""Keywords, signatures, docstrings and types follow the option tables; the manual's code runs."""

import ast
import inspect
import re
import shutil
import typing
from pathlib import Path

import kasane as ks
import numpy as np
import pytest
from kasane import _core, _options
from numpy.testing import assert_array_equal

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "bindings/python/kasane"


def functions_with_options():
    for name in ks.__all__:
        value = getattr(ks, name)
        for function in vars(value).values() if inspect.isclass(value) else [value]:
            if hasattr(function, "__signature__") and name not in ks._made:
                yield function


def test_the_typed_keywords_are_those_of_the_tables():
    written = ast.parse((PACKAGE / "_keywords.py").read_text())
    expected = ast.parse(_options.typed_keywords())
    assert ast.dump(written) == ast.dump(expected), "write it anew: see kasane/_options.py"


def test_the_stub_lists_the_extension():
    stub = ast.parse((PACKAGE / "_core.pyi").read_text())
    declared = {node.name for node in stub.body if isinstance(node, ast.FunctionDef)}
    assert declared == {name for name, value in vars(_core).items() if inspect.isbuiltin(value)}


def test_signatures_docstrings_and_types_agree():
    functions = list(functions_with_options())
    assert len(functions) > 30
    for function in functions:
        (keywords,) = typing.get_args(
            eval(function.__annotations__["options"], function.__globals__)
        )
        code = function.__code__
        own = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        shown = inspect.signature(function).parameters.keys() - {*own, "samples"}
        assert shown == keywords.__optional_keys__, function
        assert shown == set(re.findall(r"^(\w+) : ", function.__doc__, re.M)), function


@pytest.mark.parametrize("name", ["stereo", "dwt", "denoise", "register", "stitch", "stabilize"])
def test_flags_are_keywords(name, kasane):
    flags = set(
        re.findall(r"^ +--(?:\[?no-\]?)?([a-z0-9-]+)", kasane.run(name, "--help").stdout, re.M)
    )
    keywords = {row.keyword for row in _options.TABLES[name]}
    assert keywords <= {flag.replace("-", "_") for flag in flags}
    assert keywords <= inspect.signature(getattr(ks, name)).parameters.keys()


def test_the_defaults_that_are_shown_are_the_defaults(pair):
    for function, images in ((ks.stereo, pair), (ks.dwt, pair[:1]), (ks.denoise, pair[:1])):
        bound = inspect.signature(function).bind(*images)
        bound.apply_defaults()
        assert_array_equal(function(*bound.args, **bound.kwargs), function(*images))


def test_values_of_options(small, pair):
    expected = ks.dwt(small, levels=2)
    for levels in (np.uint8(2), np.int64(2), np.float32(2), np.array(2), 2.0, "2"):
        assert_array_equal(ks.dwt(small, levels=levels, wavelet=np.str_("cdf97")), expected)
    for fill in (False, np.False_, 0):
        assert np.isnan(ks.stereo(*pair, fill=fill)).any()
    for wrong in (2.5, True, [2], 0, 10**30, float("nan")):
        with pytest.raises(ValueError, match="levels must be a whole number"):
            ks.dwt(small, levels=wrong)
    with pytest.raises(ValueError, match=r"max_disparity must be .*, not 'far'"):
        ks.stereo(*pair, max_disparity="far")
    with pytest.raises(ValueError, match=r"one of cdf97\|cdf53"):
        ks.dwt(small, wavelet="bior4.5")
    with pytest.raises(MemoryError, match="max_memory"):
        ks.stereo(*pair, max_memory="1K")
    assert ks.stereo(*pair).any()


def test_a_misspelt_keyword_is_named(small):
    for call in (
        lambda **typo: ks.dwt(small, **typo),
        lambda **typo: ks.stereo(small, small, **typo),
        lambda **typo: ks.stabilize([small], **typo),
        lambda **typo: ks.Tracker(small, **typo),
        lambda **typo: ks.load("a.m", text="function b = f(a)\nb = a;\nend").compile(**typo),
        ks.info,
    ):
        with pytest.raises(TypeError, match="argument 'thread'; did you mean 'threads'"):
            call(thread=1)


def test_info_and_profiles(kasane, small):
    assert ks.info(device="cpu") == kasane.json("info", "--device", "cpu")
    ks.dwt(small, profile=True)
    device, seconds = ks.last_run()
    assert device == "cpu"
    assert min(seconds.values()) > 0


@pytest.mark.parametrize("page", ["python.md", "python-migration.md"])
def test_the_manual(page, tmp_path, monkeypatch, gl):
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    shutil.copytree(ROOT / "examples/programs", tmp_path / "examples/programs")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    assert len(blocks) > 2
    exec(compile("".join(blocks), page, "exec"), {})


def test_the_manual_names_every_function():
    manual = (ROOT / "docs/python.md").read_text()
    functions = [name for name in ks.__all__ if inspect.isfunction(getattr(ks, name))]
    functions = [name for name in functions if name not in ks._made]
    assert [name for name in functions if not re.search(rf"[`.]{name}\b", manual)] == []
