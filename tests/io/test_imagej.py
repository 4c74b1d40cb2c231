"""Our TIFFs, opened by ImageJ itself."""

import subprocess
from pathlib import Path

import numpy as np
import tifffile
from numpy.testing import assert_array_equal

JAR = "/usr/share/java/ij.jar"


def open_in_imagej(names):
    source = Path(__file__).with_name("OpenInImageJ.java")
    quick = ["-Djava.awt.headless=true", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    subprocess.run(["java", *quick, "-cp", JAR, source, *names], check=True)


def test_imagej_sees_the_values(kasane, convert, noise):
    expected = {}

    def add(name, planes, stored=None, **options):
        tifffile.imwrite("a.tif", planes if stored is None else stored, metadata=None, **options)
        convert("a.tif", name)
        expected[name + ".seen"] = planes

    for code in "u1", "u2", "i2", "f4":
        add(f"grey-{code}.tif", noise((300, 500), code))
        add(f"pages-{code}.tif", noise((2, 300, 500), code))
    add("labels.tif", noise((300, 500), "u2").astype("i4"))
    for code, bands in ("u1", 3), ("u1", 4), ("u2", 3), ("u2", 4):
        planes = noise((bands, 300, 500), code) | 1
        shown = planes[:3] if code == "u1" else planes  # ImageJ's 8-bit colour has no fourth
        add(f"rgb-{code}-{bands}.tif", shown, np.moveaxis(planes, 0, 2), photometric="rgb")
        apart = {"photometric": "minisblack", "planarconfig": "separate"}
        add(f"bands-{code}-{bands}.tif", shown, planes, extratags=[(42113, "s", 0, "0")], **apart)

    for code in "u1", "u2", "f4":
        add(f"white-{code}.tif", noise((30, 50), code), photometric="miniswhite")
        expected[f"white-{code}.tif.inverted"] = expected.pop(f"white-{code}.tif.seen")

    pixels = noise((300, 500))
    with tifffile.TiffWriter("a.tif") as file:
        file.write(pixels)
        file.write(pixels % 3 > 0, subfiletype=4, photometric="mask")
    expected[convert("a.tif", "masked.tif").name + ".seen"] = pixels

    frames = noise((3, 300, 500))
    video = b"YUV4MPEG2 W500 H300 Cmono XCOLORRANGE=FULL\n"
    convert("-", "stream.tif", input=video + b"".join(b"FRAME\n" + f.tobytes() for f in frames))
    expected["stream.tif.seen"] = frames

    open_in_imagej(Path(name).stem for name in expected)
    for name, planes in expected.items():
        assert_array_equal(np.fromfile(name, ">f4"), planes.ravel(), name)
