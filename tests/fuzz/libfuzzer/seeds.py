"""Writes the first inputs of each fuzzing target, and its dictionary, into the folder given."""

import io
import itertools
import re
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

ROOT = Path(__file__).parents[3]
NOISE = np.random.default_rng(1).bytes(4096)


def pnm():
    yield b"P1 3 2\n101 010"
    yield b"P2\r\n2 1 # comment\r\n1023\r\n7\t1023\r\n"
    yield b"P3 1 1 100 1 2 3\n"
    yield b"P4 9 2\n" + NOISE[:4]
    yield b"P5 2 2 255\n" + NOISE[:4]
    yield b"P6 1 2 65535\n" + NOISE[:12]
    yield b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 1\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n\0\1\1\0"


def pfm():
    yield b"Pf\n3 2\n-1.0\n" + NOISE[:20] + struct.pack("<f", np.inf)
    yield b"PF\r\n2 2\r\n1e0\r\n" + NOISE[:48]


def npy():
    codes = "?", "i1", ">u2", "i4", "i8", ">u8", "f2", "f4", ">f8", "c8"
    shapes = itertools.cycle([(3, 2), (2, 3, 3), (5,), (1, 2, 2, 4), (2, 2, 5)])
    for code, order in itertools.product(codes, "CF"):
        file = io.BytesIO()
        version = (1 if order == "C" else 2, 0)
        np.lib.format.write_array(file, np.ones(next(shapes), code, order), version)
        yield file.getvalue()
    yield b"\x93NUMPY\1\0\x50\0" + (
        b"{'descr':'<u2','fortran_order':False,'shape':(2,3,2,2)} # axes=YTXC".ljust(80)
        + NOISE[:48]
    )


def tiff():
    imagej = {"axes": "TCYX", "unit": "um", "cf": 0, "c0": 1, "c1": 2, "Labels": list("abab")}
    imagej |= {"Info": "a", "Ranges": (0, 1, 2, 3), "Overlays": b"Iout", "Properties": {"a": "b"}}
    ome = {"axes": "CZYX", "PhysicalSizeX": 2, "Plane": {"PositionX": [1] * 4}}
    item = '<GDALMetadata><Item name="A" sample="0" role="scale">2</Item></GDALMetadata>'
    tags = [(33550, "d", 3, (1, 1, 0)), (33922, "d", 6, (0,) * 6), (42112, "s", 0, item)]
    for options in [
        {"imagej": True, "metadata": imagej},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"ome": True, "metadata": ome, "compression": "packbits"},
        {"metadata": {"axes": "ZCYX"}, "planarconfig": "separate", "tile": (16, 16)},
        {"compression": "zlib", "predictor": True, "rowsperstrip": 2},
        {"compression": "jpeg2000", "planarconfig": "contig"},
        {"extratags": [*tags, (42113, "s", 0, "1")], "planarconfig": "contig", "bitspersample": 5},
    ]:
        file = io.BytesIO()
        tifffile.imwrite(file, np.ones((2, 2, 3, 5), "u1"), photometric="minisblack", **options)
        yield file.getvalue()


def bmp():
    runs = b"\3\1\0\0\0\3\1\0\1\0\0\2\1\0\0\1"
    fields = struct.pack("<4I", 0xF00, 0xF0, 0xF, 0xF000)
    layouts = [(bits, 0, NOISE[:16], NOISE[:24]) for bits in (1, 4, 8, 16, 24, 32)]
    layouts += [(8, 1, NOISE[:8], runs), (4, 2, bytes(8), runs)]
    layouts += [(16, 3, fields, NOISE[:16]), (32, 6, fields, NOISE[:24])]
    for bits, compression, table, pixels in layouts:
        header = struct.pack("<IiiHHI20x", 40, 3, 2, 1, bits, compression) + table
        yield b"BM" + struct.pack("<8xI", 14 + len(header)) + header + pixels
    yield b"BM" + struct.pack("<8xII4H", 26, 12, 1, 2, 1, 24) + NOISE[:8]


def chunk(name, data):
    return struct.pack(">I4s", len(data), name) + data + struct.pack(">I", zlib.crc32(name + data))


def png():
    exif = chunk(b"eXIf", b"MM\0*" + struct.pack(">IHHHIH6x", 8, 1, 0x112, 3, 1, 6))
    kinds = [(0, 1), (4, 2), (2, 3), (6, 4)]
    for (kind, channels), bits, level in itertools.product(kinds, (8, 16), (0, 9)):
        size = 3 * channels * bits // 8
        pixels = zlib.compress(b"".join(bytes([f]) + NOISE[:size] for f in range(5)), level)
        chunks = [
            chunk(b"IHDR", struct.pack(">IIBB3x", 3, 5, bits, kind)),
            chunk(b"IDAT", pixels[:9]) + chunk(b"IDAT", pixels[9:]),
            exif if level else b"",
            chunk(b"IEND", b""),
        ]
        yield b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def saved(mode, kind, **options):
    file = io.BytesIO()
    Image.frombytes(mode, (5, 3), NOISE).save(file, kind, **options)
    return file.getvalue()


def box(name, data):
    return struct.pack(">I4s", 8 + len(data), name) + data


def jp2():
    grid = b"<origin><Point srsName='EPSG:4326'><pos>1 2</pos></Point></origin>"
    grid += b"<offsetVector>0 1</offsetVector><offsetVector>-1 0</offsetVector>"
    gml = box(b"asoc", box(b"xml ", b"<RectifiedGrid>%b</RectifiedGrid>" % grid))
    for mode in "L", "LA", "RGB", "YCbCr", "I;16":
        yield saved(mode, "JPEG2000") + gml
        yield saved(mode, "JPEG2000", no_jp2=True, tile_size=(4, 4))


def webp():
    for mode, lossless in itertools.product(("RGB", "RGBA"), (False, True)):
        yield saved(mode, "WEBP", lossless=lossless, exif=b"MM\0*", icc_profile=b"a")


def sidecar():
    """The length of each chooses what it is taken for."""
    system = 'PROJCS["a",UNIT["m",1],AUTHORITY["EPSG","32631"]]'
    band = '<Metadata><MDI key="a">b</MDI></Metadata><NoDataValue>7</NoDataValue><Scale>2</Scale>'
    texts = [
        f"<PAMDataset><SRS>{system}</SRS><GeoTransform>0, 1, 0, 0, 0, -1</GeoTransform>"
        f'<PAMRasterBand band="1">{band}</PAMRasterBand></PAMDataset>',
        "1\n0\n0\n-1,5\n3\n4\n",
        "lineOffset = 1; SAMP_OFF: 2 pixels\nlineNumCoef = (1, 2);",
    ]
    for index, text in enumerate(texts):
        yield (text + " " * ((index - len(text)) % 3)).encode()


def y4m():
    sizes = {"mono": 15, "mono16": 30, "420jpeg": 27, "411": 27, "422p10": 66, "444": 45}
    for coding, size in sizes.items():
        header = f"YUV4MPEG2 W5 H3 F30000:1001 It A1:1 C{coding} XCOLORRANGE=FULL\n"
        yield header.encode() + b"FRAME\n" + NOISE[:size] + b"FRAME Ip\n" + NOISE[:size]


def programs(suffix, page):
    yield from (path.read_bytes() for path in (ROOT / "examples/programs").glob(suffix))
    yield re.findall(rb"```\w*\n(.*?)```", (ROOT / "docs" / page).read_bytes(), re.DOTALL)[0]


def constructs(in_matlab):
    sys.path.append(str(ROOT / "tests/lang"))
    sources = (source for source, *_ in __import__("test_languages").CONSTRUCTS.values())
    yield from (text.encode() for text in sources if text.startswith("function") == in_matlab)


def pixel():
    yield from programs("*.ksn", "pixel-language.md")
    yield from constructs(in_matlab=False)
    yield b"a, k > G > b{ b = a; } (image)i > main > (image int16 grey)o{ i > G(3) | G(1) > o; }"
    yield b"(image)in > F > (array)t[4, 2]{ w = {{1, 2}, {3, 4}}; e@t{ e = e.x ? w[0][1] : -pi; } }"


def array():
    yield from programs("*.m", "array-language.md")
    yield from constructs(in_matlab=True)
    yield b"function [r, s] = f(a)\nfor k = 1:3\nif k > 1, r = r + a'; else r = 1; end\nend\ns = 2i"
    yield (
        b"function r = f(a)\n[x, y] = g(Parameter('n', 2, [1, 9]));\nr = a(:, x) .^ 2 + y;\n"
        b"function [p, q] = g(n)\np = n; q = ones(1);"
    )


def calibration():
    yield (
        b"cam0=[3997.6 0 1176.7; 0 3997.6 1011.7; 0 0 1]\ncam1=[3997.6 0 1307.8; 0 3997.6 1011.7;"
        b" 0 0 1]\ndoffs=131.1\nbaseline=193.001\nwidth=2964\nheight=2000\nndisp=280\n"
    )
    yield "\ufeff# 較正\r\nBaseline: 1e2\r\ncam0 = [1, 0, 2;\r\n0, 1, 3; 0, 0, 1]".encode()
    matrices = {
        "M1": "20 0 12 0 20 8 0 0 1", "M2": "21 0 11 0 21 8 0 0 1", "D1": "-.2 .1 0 0 0 0 0 .1",
        "D2": "0 0 0 0", "R": "0 .1 0", "T": "-1 .1 0", "Q": "1 0 0 -12 0 1 0 -8 0 0 0 20 0 0 1 0",
    }  # fmt: skip
    elements = "".join(f"<{key}><data>{text}</data></{key}>" for key, text in matrices.items())
    yield f'<?xml version="1.0"?><opencv_storage>{elements}</opencv_storage>'.encode()
    yield (
        b"%YAML:1.0\n---\n"
        + "".join(
            f"{key}: !!opencv-matrix\n  data:[{text.replace(' ', ', ')}]\n"
            for key, text in matrices.items()
        ).encode()
    )
    lens = b"  intrinsics: [20, 20, 12, 8]\n  distortion_model: equidistant\n  D: [0, .1, 0, 0]\n"
    yield (
        b"cam0:\n%b  resolution: &a [48, 32]\ncam1:\n%b  resolution: *a\n  T_cn_cnm1:\n"
        b"  - [1, 0, 0, 0]\n  - [0, 1, 0, -1]\n  - [0, 0, 1, 0]\n" % (lens, lens)
    )
    yield b"K: [9, 9, 4, 4]\nT_BS: {data: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]}\nwidth: 741\n"
    yield b"S_00: 24 16\nP_rect_00: 9 0 12 0 0 9 8 0 0 0 1 0\nP1: 9 0 12 -9 0 9 8 0 0 0 1 0\n"
    yield b"".join(
        b"[image]\nwidth\n24\nheight\n16\n[a]\ncamera matrix\n20 0 12\n0 20 8\n0 0 1\ndistortion\n"
        b".1 0 0 0 0\nrectification\n0 0 .1\nprojection\n20 0 12 %d\n0 20 8 0\n0 0 1 0\n" % shift
        for shift in (0, -9)
    )


def positions():
    yield b"# tiles\ndim = 3\n\na.tif; ; (0.0, -1.5, 0)\nb.tif; 1; (100, 2e1, 0)\n"
    yield b'file,x,y,ok\r\n"a.tif",0,1.5,true\r\n"b,"".tif",100,2\r\ntiles\\b.tif,3,4\r\n'
    yield "\ufeffScan\nName;Stage X;Stage Y\n;µm;µm\na.tif;1.234,5;\u22121\nb.tif;0;2 px\n".encode()
    yield b"0\t0\n100 000\t5\n"


def words(page):
    """The names and signs that a page of the manual sets as code."""
    code = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs" / page).read_text()))
    return {*re.findall(r"[A-Za-z]\w+\(?|[^\w\s\\\"\x80-\uffff]{1,3}", code), "2147483647", "1e308"}


def main(folder):
    for target in (
        pnm,
        pfm,
        npy,
        tiff,
        bmp,
        png,
        jp2,
        webp,
        sidecar,
        y4m,
        pixel,
        array,
        calibration,
        positions,
    ):
        name = target.__name__
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(target()):
            (folder / name / f"seed-{number}").write_bytes(seed)
        known = words(f"{name}-language.md") if target in (pixel, array) else {"16777216", "65535"}
        (folder / f"{name}.dict").write_text("".join(f'"{word}"\n' for word in sorted(known)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
