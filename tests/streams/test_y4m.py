"""Y4M files and pipes: colour, the rate, broken streams, Ctrl-C, progress and memory."""

import os
import pty
import re
import select
import signal
import subprocess
import time

import numpy as np
import pytest
import tifffile

CODINGS = [
    ("", 2, 2, 8, "centre"),
    ("C420mpeg2 XCOLORRANGE=FULL", 2, 2, 8, "left"),
    ("C422", 2, 1, 8, "left"),
    ("C411", 4, 1, 8, "left"),
    ("C444", 1, 1, 8, "centre"),
    ("C420p10", 2, 2, 10, "left"),
    ("C444p16", 1, 1, 16, "centre"),
]
CODING = ("fields", "across", "down", "bits", "siting")


def to_rgb(red, blue):
    luma = np.array([red, 1 - red - blue, blue])
    differences = ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)
    return np.linalg.inv([luma, *differences])


def random_planes(across, down, bits, spread, width=403, height=5):
    """Wider than the kernel's chunk, and odd both ways."""
    random = np.random.default_rng(1)
    sizes = [(height, width)] + 2 * [(-(-height // down), -(-width // across))]
    middle, reach = 1 << bits - 1, int(spread * (1 << bits - 1))
    sample = np.uint8 if bits == 8 else np.uint16
    return tuple(random.integers(middle - reach, middle + reach, size, sample) for size in sizes)


def widen(chroma, factor, cosited):
    """Samples on pixels are joined by lines. Else pairs of pixels follow the slope at theirs."""
    count = chroma.shape[1]
    if cosited:
        places = np.arange(count * factor) / factor
        return np.array([np.interp(places, range(count), row) for row in chroma])
    slope = np.gradient(chroma.astype(float), axis=1) * (factor == 2)
    slope[:, [0, -1]] = 0
    return (
        chroma.repeat(factor, 1) + slope.repeat(factor, 1) * np.resize([-1, 1], count * factor) / 4
    )


@pytest.mark.parametrize(CODING, [*CODINGS, ("C420paldv", 2, 2, 8, "top left")])
@pytest.mark.parametrize(("width", "weights"), [(385, (0.299, 0.114)), (1280, (0.2126, 0.0722))])
def test_colour_follows_rec_601_or_709(
    kasane, piped, y4m, fields, across, down, bits, siting, width, weights
):
    planes = random_planes(across, down, bits, spread=1, width=width)
    piped(y4m.pack([planes], f"F25:1 {fields}"), "convert", "-", "-o", "rgb.npy")
    step, whole = 1 << bits - 8, (1 << bits) - 1
    black, luma, chroma = (0, whole, whole) if "FULL" in fields else step * np.array([16, 219, 224])
    blue, red = (
        widen(widen(p.T, down, "top" in siting).T, across, "left" in siting)[:5, :width]
        for p in planes[1:]
    )
    coded = np.dstack([planes[0], blue, red]).astype(float)
    unit = (coded - [black, 128 * step, 128 * step]) / [luma, chroma, chroma]
    expected = np.clip(unit @ to_rgb(*weights).T, 0, 1) * (255 if bits == 8 else 65535)
    assert np.abs(np.load(kasane.folder / "rgb.npy") - expected).max() < 0.52


def test_chroma_at_the_top_left_is_moved_to_where_the_output_says(kasane, piped, y4m):
    rows, columns = np.mgrid[:8, :8].astype(np.uint8)
    planes = np.full((16, 16), 128, np.uint8), 100 + 8 * rows, 100 + 8 * columns
    stream = y4m.pack([planes], "F25:1 Ip A0:0 C420paldv")
    assert piped(stream, "convert", "-", "-o", "-")[0] == stream
    result, _ = piped(stream, "denoise", "-", "-o", "-", "--sigma", 0)
    assert b" C420mpeg2\n" in result
    blue, red = np.frombuffer(result[-128:], np.uint8).reshape(2, 8, 8)
    assert np.array_equal(blue[:-1], planes[1][:-1] + 2)
    assert np.array_equal(red, planes[2])


@pytest.mark.parametrize(CODING, CODINGS)
def test_encoding_undoes_decoding(piped, y4m, fields, across, down, bits, siting):
    stream = y4m.pack([random_planes(across, down, bits, spread=0.25)], f"F25:1 {fields}")
    result, _ = piped(stream, "denoise", "-", "-o", "-", "--sigma", 0)
    assert set(fields.encode().split()) <= set(result.partition(b"\n")[0].split())
    before, after = (
        np.frombuffer(data.partition(b"FRAME\n")[2], np.uint8 if bits == 8 else np.uint16)
        for data in (stream, result)
    )
    assert np.abs(before.astype(int) - after).max() <= 1


def test_a_copy_is_exact_and_results_stay_off_standard_output(piped, y4m):
    stream = y4m.pack(3 * [random_planes(2, 2, 8, spread=1)], "F24000:1001 It A4:3 C420mpeg2")
    result, messages = piped(stream, "convert", "-", "-o", "-")
    assert result == stream
    assert "frames: 3" in messages
    assert piped(stream, "convert", "-", "-o", "-", "--quiet") == (stream, "")


def test_frames_may_have_parameters(piped, y4m, clip):
    stream = y4m.pack(clip).replace(b"FRAME\n", b"FRAME Xnote=1\n")
    assert np.array_equal(y4m.unpack(piped(stream, "convert", "-", "-o", "-")[0])[1], clip)


@pytest.mark.parametrize(
    ("flags", "rate"),
    [((), "25:1"), (("--frame-rate", 29.97), "30000:1001"), (("--frame-rate", 60), "60:1")],
)
def test_pages_become_video_and_back(kasane, y4m, clip, flags, rate):
    tifffile.imwrite(kasane.folder / "in.tif", clip, photometric="minisblack")
    kasane.run("convert", "in.tif", "-o", "clip.y4m", *flags)
    fields, frames = y4m.unpack((kasane.folder / "clip.y4m").read_bytes())
    assert fields["F"] == rate
    assert np.array_equal(frames, clip)
    kasane.run("convert", "clip.y4m", "-o", "out.tif")
    assert np.array_equal(tifffile.imread(kasane.folder / "out.tif"), clip)


def test_an_image_may_come_on_standard_input(kasane, piped, assets):
    piped((assets / "camera.png").read_bytes(), "dwt", "-", "-o", "piped.npy")
    kasane.run("dwt", assets / "camera.png", "-o", "named.npy")
    assert (kasane.folder / "piped.npy").read_bytes() == (kasane.folder / "named.npy").read_bytes()


@pytest.mark.parametrize(
    ("stream", "saying"),
    [
        (b"YUV4MPEG2 W4 H4", "cut off"),
        (b"YUV4MPEG2 W4 F25:1\n", "no size"),
        (b"YUV4MPEG2 W-4 H4\n", "damaged at 'W-4'"),
        (b"YUV4MPEG2 W4 H4 F25\n", "damaged at 'F25'"),
        (b"YUV4MPEG2 W4 H4 C440\n", "440"),
        (b"YUV4MPEG2 W99999999999 H4\n", "limit"),
        (b"YUV4MPEG2 W4 H4\n", "no frames"),
        (b"YUV4MPEG2 W4 H4\nFRAME\nabc", "breaks off after 0"),
    ],
)
def test_a_bad_input_leaves_the_earlier_output(kasane, stream, saying):
    (kasane.folder / "in.y4m").write_bytes(stream)
    (kasane.folder / "out.y4m").write_text("earlier")
    kasane.fails("dwt", "in.y4m", "-o", "out.y4m", saying=saying)
    assert (kasane.folder / "out.y4m").read_text() == "earlier"


def test_wrong_requests(kasane, y4m, clip):
    (kasane.folder / "in.y4m").write_bytes(y4m.pack(clip))
    np.save(kasane.folder / "real.npy", np.zeros((4, 4), np.float32))
    kasane.fails("dwt", "in.y4m", "-o", "-", "--json", saying="--json", status=2)
    kasane.fails("dwt", "in.y4m", "-o", "in.y4m", saying="would replace", status=2)
    kasane.fails("dwt", "in.y4m", "--energy", saying="one image", status=2)
    kasane.fails("stereo", "-", "-", "-o", "d.y4m", saying="side by side", status=2)
    kasane.fails("dwt", "in.y4m", "-o", "one.png", saying="holds one image")
    kasane.fails("dwt", "in.y4m", "-o", "nowhere/out.y4m", saying="cannot write")
    kasane.fails("convert", "real.npy", "-o", "out.y4m", saying="float32")
    with open(kasane.folder / "in.y4m") as redirected:
        kasane.fails("dwt", "-", "-o", "in.y4m", saying="would replace", stdin=redirected, status=2)


@pytest.mark.parametrize("tail", [b"FRA", b"FRAME\nabc", b"rubbish\n"])
def test_a_stream_that_breaks_off_is_reported_and_kept(piped, y4m, clip, device, tail):
    arguments = ("dwt", "-", "-o", "-", "--device", device)
    result, message = piped(y4m.pack(clip) + tail, *arguments, status=1)
    assert "standard input breaks off after 5 whole frames" in message
    assert len(y4m.unpack(result)[1]) == 5


def test_a_closed_pipe_is_a_failure_not_a_signal(kasane, y4m, clip):
    (kasane.folder / "in.y4m").write_bytes(y4m.pack(clip))
    reader, writer = os.pipe()
    os.close(reader)
    command = [kasane.program, "convert", kasane.folder / "in.y4m", "-o", "-"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert done.returncode == 1
    assert b"cannot write standard output" in done.stderr


@pytest.mark.parametrize("operation", ["denoise", "stabilize", "run programs/unsharp.ksn"])
def test_ctrl_c_while_the_input_is_stalled(kasane, assets, y4m, clip, operation):
    """The frames also have to come out before the input ends."""
    output = kasane.folder / "out.y4m"
    command = [kasane.program, *operation.split(), "-", "-o", output, "--device", "cpu"]
    with subprocess.Popen(
        command, cwd=assets.parent / "examples", stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdin.write(y4m.pack(clip) + b"FRAME\nabc")
        process.stdin.flush()
        while not output.exists() or output.stat().st_size < clip.size:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
        assert b"interrupted after 5 frames" in process.stderr.read()
    assert len(y4m.unpack(output.read_bytes())[1]) == 5


def test_progress_shows_the_rate_and_the_time_left(kasane, y4m, photo):
    (kasane.folder / "in.y4m").write_bytes(y4m.pack(40 * [photo]))
    screen, terminal = pty.openpty()
    command = [kasane.program, "convert", kasane.folder / "in.y4m", "-o", "-"]
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        while b"left" not in shown and process.stdout.read(photo.size):
            if select.select([screen], [], [], 0.05)[0]:
                shown += os.read(screen, 4096)
        process.stdout.read()
    os.close(screen)
    os.close(terminal)
    assert re.search(rb"frame \d+ of 40, [\d.]+ frames/s .* \d+ s left", shown)


def test_memory_is_flat_over_10000_frames(kasane, y4m, photo):
    header, _, frame = y4m.pack([photo[:32, :32]]).partition(b"\n")
    command = [kasane.program, "dwt", "-", "-o", "-", "--quiet", "--device", "cpu"]
    # A sanitized build would otherwise hold on to what is freed.
    env = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"}
    resident = []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env
    ) as process:
        process.stdin.write(header + b"\n")
        for index in range(200):
            process.stdin.write(50 * frame)
            process.stdin.flush()
            if index == 0:
                process.stdout.readline()
            assert len(process.stdout.read(50 * len(frame))) == 50 * len(frame)
            with open(f"/proc/{process.pid}/statm") as pages:
                resident.append(int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE"))
    assert process.returncode == 0
    assert resident[-1] - resident[10] < 256 << 10
