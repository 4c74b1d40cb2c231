"""Files of positions. The tiles are blank, so they are reported where the file put them."""

import csv

import numpy as np
import pytest
from PIL import Image

NAMES = ["a.png", "b.png", "c.png"]
PLACES = [[0, 0], [1200, 3], [2, 40]]


def save(kasane, names):
    for name in names:
        (kasane.folder / name).parent.mkdir(exist_ok=True)
        Image.fromarray(np.zeros((16, 16), np.uint8)).save(kasane.folder / name, "PNG")


def stitch(kasane, *arguments):
    tiles = kasane.json("stitch", "-o", "out.tif", *arguments, status=3)["tiles"]
    return [tile["file"] for tile in tiles], [[tile["x"], tile["y"]] for tile in tiles]


@pytest.mark.parametrize(
    "text",
    [
        "file,x,y\na.png,0,0\nb.png,1200,3\nc.png,2,40\n",
        "\ufeffFile Name;X;Y\r\na.png;-0,5;0\r\nb.png;1.199,5;3\r\n;;\r\nc.png;1,5;40",
        'Slide 4, Monday\n\nY (px),notes,"Stage X",image\n0,"two\nlines",0,a.png\n'
        '3,,"1,200.0",b.png\n40,,2,c.png,\n',
        "c.png\t2\t40\rb.png\t1.2e3\t3\rC:\\scans\\A.PNG\t0\t0\r",
        "x, y\n 10, \u221210\n# the far one\n1210, -7\n12, 30\n",
        "file,x,y\n,[px],[px]\na.png,0,0\nb.png,1200,3\nc.png,2,40\n",
        'file,note,x,y\na.png,5" wafer,0,0\nb.png,"far" one,1200,3\n "c.png" ,"",2,40\n',
        'file,x,y,note\na.png,0,0,"open\nb.png,1200,3,\nc.png,2,40,"shut"\n',
        '"file" "x" "y"\n  "a.png"  0 0 \n"b.png" 1200 3\n"c.png" 2 40\n\n',
        "a.png 0 0\nb.png  1200 3\nc.png 2 40\nunused.png 5 5\n",
        "# Define the number of dimensions\ndim = 2\n\n"
        "a.png; ; (0.0, 0.0)\nb.png;;(1200.0,3.0)\r\nc.png; ; (2.0, 4.0E1)\n",
        "dim = 3\na.png; ; (0, 0, 0)\nb.png; ; (1200, 3, 0)\nc.png; ; (2, 40, 0)\n",
    ],
)
def test_spellings(kasane, text):
    save(kasane, NAMES)
    (kasane.folder / "stage.txt").write_bytes(text.encode())
    assert stitch(kasane, *NAMES, "--positions", "stage.txt") == (NAMES, PLACES)


@pytest.mark.parametrize(("encoding", "separator"), [("utf-16", "\t"), ("shift_jis", ";")])
def test_as_excel_saves_them(kasane, encoding, separator):
    save(kasane, NAMES)
    text = "file,x,y,備考\r\na.png,0,0,表\r\nb.png,1200,3,ポンプ\r\nc.png,2,40,\r\n"
    (kasane.folder / "stage.txt").write_bytes(text.replace(",", separator).encode(encoding))
    assert stitch(kasane, "--positions", "stage.txt") == (NAMES, PLACES)


def test_lengths_need_the_pixel_size(kasane):
    save(kasane, NAMES)
    (kasane.folder / "stage.csv").write_text("file,x_um,y_um\na.png,0,0\nb.png,600,1.5\nc.png,1,20")
    arguments = ("--positions", "stage.csv")
    kasane.fails("stitch", *arguments, "-o", "out.tif", status=2, saying="pixel-size")
    assert stitch(kasane, *arguments, "--pixel-size", 0.5) == (NAMES, PLACES)


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        (b"", "neither CSV"),
        (b"file,x,y\n", "lists no tiles"),
        (b"file,x,y\na.png,0,0\n", "no position for b.png"),
        (b"file,x,y\na.png,0,0\nb.png,far,0\n", "line 3: x is 'far'"),
        (b"file,x,y\na.png,0,0\nb.png,nan,0\n", "line 3: x is 'nan'"),
        (b"file,x,y\na.png,0,0\nb.png,5\n", "line 3: y is missing"),
        (b"file,x,y\na.png,0,0\nb.png,5,5,2,5\n", "line 3: it has 5 fields"),
        (b"file,x,y\na.png,0,0\nb.png,1e9,0\n", "not within"),
        (b'file,x,y,z\r\na.png,0,0,"1\r\n2"\r\n\r\nb.png,far,0\r\n', "line 5: x is 'far'"),
        (b'file,x,y\n"a.png,0,0\nb.png,5,0\n', "line 2: a quote"),
        (b"file;x;y\na.png;0;0\nb.png;1.200;0\n", "line 3: '1.200' may have"),
        (b"file,x,y\na.png,0,0\nb.png,5,0\na.png,9,9\n", "two positions for a.png"),
        (b"x,y\n0,0\n", "but 2 tiles are given"),
        (b"a.png; ; (0,5, 0,5)\n", "line 1: expected (x, y)"),
        (b"a.png; ; (0, 0)\nb.png; ; 5, 0\n", "line 2: expected"),
        ("file,x,y\n".encode("utf-16-le"), "UTF-8"),
        ("file,x,y\n".encode("utf-16")[:-1], "cut off"),
        ("file,x,y\n左.png,0,0\n".encode("shift_jis"), "line 2: the file name is not UTF-8"),
    ],
)
def test_mistakes_are_named(kasane, text, saying):
    save(kasane, NAMES)
    (kasane.folder / "stage.txt").write_bytes(text)
    kasane.fails(
        "stitch", "a.png", "b.png", "--positions", "stage.txt", "-o", "o.tif", saying=saying
    )


def test_no_output_replaces_a_listed_tile(kasane):
    save(kasane, NAMES)
    (kasane.folder / "stage.csv").write_text("a.png,0,0\nb.png,5,0\n")
    kasane.fails("stitch", "--positions", "stage.csv", "-o", "b.png", status=2, saying="replace")


@pytest.mark.parametrize(
    "written", ["places.csv", "places.txt", "one/places.csv", "one/places.txt"]
)
def test_what_is_written_reads_back(kasane, written):
    names = ["=1+1.png", 'a, "b" (1).png', "#3.png", "dim=2.png", "one/t.png", "two/t.png"]
    save(kasane, names)
    _, expected = stitch(kasane, *names, "--grid", "3x2", "--positions-out", written)
    found, places = stitch(kasane, "--positions", written)
    assert places == expected
    assert all(
        (kasane.folder / a).samefile(kasane.folder / b) for a, b in zip(found, names, strict=True)
    )
    assert stitch(kasane, *names[::-1], "--positions", written)[1] == expected[::-1]


def test_names_stay_text(kasane):
    names = ["=1+1.png", "@a.png", 'a,"b";\nc.png']
    save(kasane, names)
    stitch(kasane, *names, "--positions-out", "places.csv")
    with open(kasane.folder / "places.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["file"] for row in rows] == ["./=1+1.png", "./@a.png", names[2]]
    assert rows[1] == {"file": "./@a.png", "x": "16.0000", "y": "0.0000", "ok": "false"}
    flags = ("--quiet", "--positions-out", "places.txt", "-o", "other.tif")
    kasane.fails("stitch", *names, *flags, saying=".csv")
