"""What `cmake --install` gives, after the prefix has been moved. scripts/check-packages has the
slow checks: the Debian package, and FetchContent."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]


def output(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    build = Path(os.environ.get("KASANE_PROGRAM", ROOT / "build/bin/kasane")).parents[1]
    folder = tmp_path_factory.mktemp("install")
    for component in "runtime", "development":  # which leaves a real install's manifest alone
        output("cmake", "--install", build, "--prefix", folder / "first", "--component", component)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def lib(prefix):
    return next(prefix.rglob("libkasane.a")).parent


def defined_names(*arguments):
    lines = output("nm", "--defined-only", "--extern-only", *arguments).splitlines()
    return {line.split()[2] for line in lines if len(line.split()) == 3}


@pytest.fixture
def user_source(tmp_path):
    """A program that uses the engine, and defines every internal name of it for itself."""

    def write(lib):
        lines = output("nm", "--defined-only", lib / "libkasane.a")
        internal = set(re.findall(r" [tdrb] (ks_\w+)$", lines, re.MULTILINE))
        assert len(internal) > 100
        (tmp_path / "clash.c").write_text("".join(f"int {name} = 1;\n" for name in internal))
        return tmp_path / "clash.c", ROOT / "examples/stereo.c"

    return write


def check_stereo(program, assets, folder, **options):
    output(program, assets / "camera.png", assets / "camera.png", folder / "d.npy", **options)
    assert (folder / "d.npy").stat().st_size > 512 * 512 * 4


def test_the_libraries_export_what_the_headers_declare(prefix, lib):
    headers = "".join(path.read_text() for path in (prefix / "include/kasane").iterdir())
    declared = set(re.findall(r"^KS_API [^;(\[]*\b(ks_\w+)[;(\[]", headers, re.MULTILINE))
    assert len(declared) > 150
    shared = [defined_names("--dynamic", path) for path in lib.glob("libkasane*.so")]
    assert set().union(*shared) == declared
    assert defined_names(lib / "libkasane.a") == defined_names("--dynamic", lib / "libkasane.so")
    assert set().union(*map(defined_names, lib.glob("*.a"))) <= declared
    dynamic = output("readelf", "--dynamic", lib / "libkasane.so")
    assert re.search(r"soname: \[libkasane\.so\.\d", dynamic)
    assert "gdal" not in output("ldd", lib / "libkasane.so", prefix / "bin/kasane")


@pytest.mark.parametrize(
    "compiler",
    [
        ["cc", "-xc", "-std=c99", "-Wstrict-prototypes"],
        ["c++", "-xc++", "-std=c++11", "-Wzero-as-null-pointer-constant"],
    ],
)
def test_each_header_compiles_alone(prefix, compiler):
    headers = (prefix / "include/kasane").iterdir()
    output(*compiler, *STRICT, "-fsyntax-only", "-I", prefix / "include", *headers)


def test_no_file_names_the_place_it_was_built_or_installed(prefix):
    for path in prefix.rglob("*"):
        if path.suffix in (".cmake", ".pc"):
            assert str(ROOT) not in path.read_text()
            assert str(prefix.parent) not in path.read_text()
        elif path.suffix == ".so" or path.parent.name == "bin":
            assert str(ROOT) not in output("readelf", "--dynamic", path)


def test_a_cpp_project_finds_both_libraries(prefix, assets, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.21)
        project(user CXX)
        find_package(kasane 0.1 REQUIRED COMPONENTS static)
        foreach(library kasane static)
            add_executable(${library} main.cpp)
            target_link_libraries(${library} kasane::${library})
        endforeach()"""
    )
    (tmp_path / "main.cpp").write_text(
        """#include <kasane/kasane.h>
        int main() { return ks_stereo_defaults().fill && ks_dwt_option_table.count ? 0 : 1; }"""
    )
    output("cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path / "build")
    for name in "kasane", "static":
        output(tmp_path / "build" / name)
        assert ("libkasane" in output("ldd", tmp_path / "build" / name)) == (name == "kasane")


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config_links_a_program_that_reuses_internal_names(
    lib, user_source, assets, tmp_path, static
):
    environment = os.environ | {"PKG_CONFIG_PATH": str(lib / "pkgconfig")}
    query = ["pkg-config", "--cflags", "--libs", "kasane", *["--static"] * static]
    flags = output(*query, env=environment)
    if static:
        flags = flags.replace("-lkasane", "-l:libkasane.a")
    else:
        environment["LD_LIBRARY_PATH"] = str(lib)
    output("cc", *user_source(lib), "-o", tmp_path / "user", *flags.split())
    check_stereo(tmp_path / "user", assets, tmp_path, env=environment)


def test_the_programs_find_their_files(prefix, gl, tmp_path):
    kasane, share = prefix / "bin/kasane", prefix / "share/kasane"
    picture = ROOT / "assets/camera.png"
    output(kasane, "run", share / "programs/threshold.ksn", picture, "-o", tmp_path / "out.png")
    if kasane.with_name("kasane-view").exists():
        view = [kasane, "view", "dwt", "--size", "320x200", "--screenshot", tmp_path / "view.png"]
        assert str(share / "camera.png") in json.dumps(json.loads(output(*view, "--json")))


@pytest.fixture(scope="module")
def flags_by_command(prefix):
    """From --help, for each command that is installed."""

    def help_of(*words):
        done = subprocess.run([prefix / "bin/kasane", *words, "--help"], capture_output=True)
        return done.stdout.decode()

    def names(text):
        return re.findall(r"^  (\w+) {2,}", text, re.MULTILINE)

    commands = [*names(help_of()), *(f"view {mode}" for mode in names(help_of("view")))]
    flags = {
        command: re.findall(r"^  --(?:\[no-\])?([\w-]+)", help_of(*command.split()), re.MULTILINE)
        for command in commands
    }
    assert "max-disparity" in flags["stereo"]
    return {command: found for command, found in flags.items() if found}


def test_the_manual_has_every_option(prefix, flags_by_command):
    page = prefix / "share/man/man1/kasane.1"
    typeset = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page]
    done = subprocess.run(typeset, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    opening, *sections = re.split(r"^   kasane ", done.stdout, flags=re.MULTILINE)
    for command, flags in flags_by_command.items():
        (section,) = (text for text in sections if text.startswith(f"{command} "))
        listed = re.findall(r"^ {7}--(?:\[no-\])?([\w-]+)", opening + section, re.MULTILINE)
        assert set(flags) <= set(listed)


def test_bash_completes_commands_flags_and_choices(prefix, flags_by_command):
    def complete(*words):
        script = """source "$0"; COMP_WORDS=(kasane "$@"); COMP_CWORD=$#; _kasane
            echo "${COMPREPLY[*]}" """
        file = prefix / "share/bash-completion/completions/kasane"
        return set(output(shutil.which("bash"), "-c", script, file, *words).split())

    assert complete("st") == {"stereo", "stitch", "stabilize"}
    assert complete("stereo", "--method", "") == {"sgm", "block"}
    assert complete("stereo", "--method", "=", "b") == {"block"}
    assert complete("stereo", "a.png", "--no-f") == {"--no-fill"}
    assert complete("stereo", "--mask", "") == complete("stereo", "") == set()
    for command, flags in flags_by_command.items():
        *group, name = command.split()
        assert name in complete(*group, "")
        assert {f"--{flag}" for flag in flags} <= complete(*group, name, "--")
