"""Odd names, pipes and devices; and outputs that appear whole or not at all."""

import io
import os
import resource
import signal
import stat
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

SUFFIXES = [".png", ".jpg", ".tif", ".pfm", ".npy"]


@pytest.fixture
def pixels(convert, noise):
    array = noise((200, 300))
    np.save("in.npy", array)
    return array


def test_the_content_decides_the_format(convert, pixels):
    for name in "重ね 1.JPG", "no suffix", "my%20dog.tif", "7%d.npy":
        Image.fromarray(pixels).save(name, format="PNG")
        assert_array_equal(convert.read(name), pixels)
    assert Image.open(convert("in.npy", "写真 50%.PNG")).format == "PNG"


def test_bad_paths(convert, pixels):
    Path("empty").touch()
    Path("notes.png").write_text("These are not the pixels of any image.")
    Path("folder.png").mkdir()
    assert "absent.png: No such file" in convert.refuse("absent.png")
    Path("photo.jpg").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    assert "HEIC cannot be read" in convert.refuse("photo.jpg")
    assert "is empty" in convert.refuse("empty")
    assert "unknown format" in convert.refuse("notes.png")
    assert "unknown format" in convert.refuse("/dev/zero")
    assert "Is a directory" in convert.refuse("folder.png")
    assert "Is a directory" in convert.refuse("in.npy", "folder.png")
    assert "No such file" in convert.refuse("in.npy", "absent/a.png")
    assert "unknown output format" in convert.refuse("in.npy", "a.webp")
    os.link("in.npy", "same.npy")
    assert "input" in convert.refuse("in.npy", "same.npy")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_pipe_as_input(convert, pixels, suffix):
    path = convert("in.npy", "a" + suffix)
    assert_array_equal(convert.read("/dev/stdin", input=path.read_bytes()), convert.read(path))
    assert "cut off" in convert.refuse("/dev/stdin", input=path.read_bytes()[:-9])


def test_a_pipe_as_output(convert, pixels):
    os.mkfifo("pipe.tif")
    with open(os.open("pipe.tif", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        convert.write(pixels[:20], "pipe.tif")
        assert_array_equal(tifffile.imread(io.BytesIO(pipe.read())), pixels[:20])
    assert stat.S_ISFIFO(os.lstat("pipe.tif").st_mode)
    convert("in.npy", "/dev/null")
    assert stat.S_ISCHR(os.lstat("/dev/null").st_mode)


def test_links_and_permissions(convert, pixels):
    Path("folder").mkdir()
    Path("folder/link.png").symlink_to("real.png")
    convert("in.npy", "folder/link.png", umask=0o027)
    assert stat.S_IMODE(os.stat("folder/real.png").st_mode) == 0o640
    os.chmod("folder/real.png", 0o604)
    convert.write(pixels.T, "folder/link.png")
    assert Path("folder/link.png").is_symlink()
    assert stat.S_IMODE(os.stat("folder/real.png").st_mode) == 0o604
    assert_array_equal(Image.open("folder/real.png"), pixels.T)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to any file")
def test_a_read_only_output_is_kept(convert, pixels):
    Path("a.png").touch(0o444)
    assert "Permission denied" in convert.refuse("in.npy", "a.png")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_keeps_the_earlier_output(convert, pixels, suffix):
    path = convert("in.npy", "a" + suffix)
    size = path.stat().st_size
    path.write_text("earlier")
    for room in 4, size // 2, size - 1:

        def limit_file_size(room=room):
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        assert "File too large" in convert.refuse("in.npy", path, preexec_fn=limit_file_size)
        assert path.read_text() == "earlier"


def test_a_percent_sign_in_a_word_is_no_number(convert, noise):
    pixels = noise((3, 5, 7))
    for name in "50%done.png", "50 %done.npy", "my%data.tif":
        convert.write(pixels[0], name)
        assert (convert.read(name) == pixels[0]).all()
    for name in "50%done.tif", "t%dc1.png", "5%d.png":
        convert.write(pixels, name, "--axes", "TYX")
    made = {"50%done.png", "50 %done.npy", "my%data.tif", "50%done.tif", "read.npy", "written.npy"}
    made |= {name.format(i) for name in ("t{}c1.png", "5{}.png") for i in range(3)}
    assert {path.name for path in convert.folder.iterdir()} == made
