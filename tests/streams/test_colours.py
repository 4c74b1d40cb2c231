"""A video's colours, and what it says of them, come through."""

import struct

import numpy as np
import pytest
import tifffile

GREEN = (0x20, 0xC0, 0x40)
LOSSLESS = "-c:v libx264 -preset ultrafast -qp 0"
TAGS = ("color_space", "color_primaries", "color_transfer", "color_range", "pix_fmt")


def coded(rgb, red, blue, full=False, step=1):
    luma = np.dot(rgb, [red, 1 - red - blue, blue])
    unit = np.array([luma, (rgb[2] - luma) / (2 - 2 * blue), (rgb[0] - luma) / (2 - 2 * red)]) / 255
    return np.rint(
        unit * 255 + [0, 128, 128] if full else step * (unit * [219, 224, 224] + [16, 128, 128])
    )


def flat(y4m, width, height, values, sample=np.uint8, fields="C420mpeg2"):
    half = -(-height // 2), -(-width // 2)
    sizes = (height, width), half, half
    planes = tuple(np.full(*plane, sample) for plane in zip(sizes, values, strict=True))
    return y4m.pack([planes], f"F25:1 {fields}")


def means(samples):
    sixth = len(samples) // 6
    return [plane.mean() for plane in np.split(samples, [4 * sixth, 5 * sixth])]


def tagged(space, primaries="unknown", transfer="unknown", extent="tv"):
    filtered = f"colorspace={space}:color_primaries={primaries}:color_trc={transfer}:range={extent}"
    options = f"-colorspace {space} -color_primaries {primaries} -color_trc {transfer}"
    return f"-vf setparams={filtered} {options} -color_range {extent}"


@pytest.mark.parametrize(
    ("size", "tags", "weights", "stated"),
    [
        ((1280, 16), "", (0.2126, 0.0722), "bt709"),
        ((64, 16), "", (0.299, 0.114), "smpte170m"),
        ((1280, 16), tagged("bt470bg", extent="pc"), (0.299, 0.114, True), "bt470bg"),
        ((64, 16), tagged("bt2020nc"), (0.2627, 0.0593), "bt2020nc"),
    ],
)
def test_the_matrix_is_the_stated_one_or_that_of_the_size(
    kasane, ffmpeg, y4m, size, tags, weights, stated
):
    values = coded(GREEN, *weights)
    (kasane.folder / "in.y4m").write_bytes(flat(y4m, *size, values))
    ffmpeg(f"-i in.y4m {tags} {LOSSLESS} in.mp4")
    kasane.run("convert", "in.mp4", "-o", "rgb.npy")
    assert np.abs(np.load(kasane.folder / "rgb.npy") - np.array(GREEN)).max() <= 1
    kasane.run("convert", "in.mp4", "-o", "out.mp4")
    (video,) = ffmpeg.streams("out.mp4")
    assert (video["color_space"], video["color_range"]) == (stated, "pc" if "pc" in tags else "tv")
    assert means(ffmpeg.planes("out.mp4", video["pix_fmt"])) == pytest.approx(values, abs=0.3)


def test_high_definition_keeps_its_colours_through_pipes(kasane, piped, ffmpeg, y4m):
    values = coded(GREEN, 0.2126, 0.0722)
    piped(flat(y4m, 1280, 16, values), "convert", "-", "-o", "a.mp4")
    assert ffmpeg.streams("a.mp4")[0]["color_space"] == "bt709"
    stream, _ = piped(b"", "convert", "a.mp4", "-o", "-")
    planes = np.frombuffer(stream.partition(b"FRAME\n")[2], np.uint8).reshape(3, -1)
    assert planes.mean(1) == pytest.approx(values, abs=0.3)


def test_a_pass_changes_a_picture_no_more_than_its_encoder_does(kasane, ffmpeg, assets):
    (kasane.folder / "cat.png").symlink_to(assets / "chelsea.png")
    ffmpeg(f"-i cat.png -vf crop=448:296 -pix_fmt yuv420p {LOSSLESS} in.mp4")
    ffmpeg("-i in.mp4 -crf 18 -preset veryfast encoded.mp4")
    kasane.run("denoise", "in.mp4", "-o", "out.mp4", "--sigma", 0)
    expected = means(ffmpeg.planes("encoded.mp4"))
    assert means(ffmpeg.planes("out.mp4")) == pytest.approx(expected, abs=0.03)


def test_grey_spans_the_range_of_luma(kasane, ffmpeg):
    np.save(kasane.folder / "in.npy", np.uint8([0, 128, 255]).repeat(16 * 16).reshape(48, 16))
    kasane.run("convert", "in.npy", "-o", "out.mp4")
    luma, chroma = np.split(ffmpeg.planes("out.mp4"), [48 * 16])
    assert np.median(luma.reshape(3, -1), 1).tolist() == [16, 126, 235]
    assert set(chroma) == {128}


@pytest.mark.parametrize(("transfer", "suffix"), [("arib-std-b67", "mp4"), ("smpte2084", "webm")])
def test_hdr_keeps_its_tags_and_its_bits(kasane, ffmpeg, y4m, transfer, suffix):
    values = 501, 473, 541
    (kasane.folder / "in.y4m").write_bytes(flat(y4m, 64, 32, values, "<u2", "C420p10"))
    ffmpeg(f"-i in.y4m {tagged('bt2020nc', 'bt2020', transfer)} {LOSSLESS} in.mp4")
    assert kasane.run("denoise", "in.mp4", "-o", f"out.{suffix}", "--sigma", 0).stderr == ""
    (video,) = ffmpeg.streams(f"out.{suffix}")
    assert [video[tag] for tag in TAGS] == ["bt2020nc", "bt2020", transfer, "tv", "yuv420p10le"]
    planes = ffmpeg.planes(f"out.{suffix}", "yuv420p10le").view("<u2")
    assert means(planes) == pytest.approx(values, abs=1)


def test_hdr10_keeps_its_mastering_display(kasane, ffmpeg):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    x265 = f"-c:v libx265 -x265-params log-level=none:master-display={display}:max-cll=1000,400"
    hdr = tagged("bt2020nc", "bt2020", "smpte2084")
    ffmpeg(f"-f lavfi -i testsrc2=s=96x64:d=0.04,format=yuv420p10le {hdr} {x265} in.mp4")
    kasane.run("convert", "in.mp4", "-o", "out.mp4")
    # As H.264 stores them, since ffprobe 5 does not show them.
    stored = (kasane.folder / "out.mp4").read_bytes()
    primaries = 13250, 34500, 7500, 3000, 34000, 16000, 15635, 16450
    assert struct.pack(">BB8HI", 137, 24, *primaries, 10000000) in stored
    assert struct.pack(">BBHH", 144, 4, 1000, 400) in stored


def test_alpha_comes_with_the_right_matrix(kasane, ffmpeg, y4m):
    (kasane.folder / "in.y4m").write_bytes(flat(y4m, 64, 16, coded(GREEN, 0.2627, 0.0593)))
    ffmpeg(f"-i in.y4m {tagged('bt2020nc')} -pix_fmt yuva420p -c:v ffv1 in.mkv")
    kasane.run("convert", "in.mkv", "-o", "rgba.npy")
    assert np.abs(np.load(kasane.folder / "rgba.npy") - np.array([*GREEN, 255])).max() <= 1


def test_hdr_is_not_claimed_of_false_colours_and_not_dropped_silently(kasane, ffmpeg):
    hdr = tagged("bt2020nc", "bt2020", "smpte2084")
    ffmpeg(f"-f lavfi -i testsrc2=s=96x64:d=0.04,format=yuv420p10le {hdr} {LOSSLESS} in.mp4")
    kasane.run("dwt", "in.mp4", "-o", "bands.mp4", "--device", "cpu")
    assert "color_transfer" not in ffmpeg.streams("bands.mp4")[0]
    assert "HDR" in kasane.run("convert", "in.mp4", "-o", "out.y4m").stderr


def test_deep_frames_of_an_odd_size(kasane, ffmpeg, y4m):
    values = coded(GREEN, 0.299, 0.114, step=4)
    stream = flat(y4m, 33, 17, values, "<u2", "C420p10").partition(b"FRAME\n")[2]
    (kasane.folder / "in.raw").write_bytes(2 * stream)
    ffmpeg("-f rawvideo -s 33x17 -pix_fmt yuv420p10le -i in.raw -c:v ffv1 in.mkv")
    kasane.run("convert", "in.mkv", "-o", "out.tif")
    frames = tifffile.imread(kasane.folder / "out.tif")
    assert frames.shape == (2, 17, 33, 3)
    assert np.abs(frames / 257 - GREEN).max() < 1


@pytest.mark.parametrize(("siting", "offset"), [("left", 0), ("center", 0.5)])
def test_chroma_stays_in_its_place(kasane, ffmpeg, y4m, siting, offset):
    blue = np.tile(np.arange(70, 198, 8, np.uint8), (8, 1))  # 4 a pixel
    planes = np.full((16, 32), 126, np.uint8), blue, np.full_like(blue, 128)
    coding = "C420mpeg2" if siting == "left" else "C420jpeg"
    (kasane.folder / "in.y4m").write_bytes(y4m.pack([planes], f"F25:1 {coding}"))
    ffmpeg(f"-i in.y4m -chroma_sample_location {siting} {LOSSLESS} in.mp4")
    kasane.run("convert", "in.mp4", "-o", "whole.y4m")
    whole = np.frombuffer((kasane.folder / "whole.y4m").read_bytes()[-1024:-512], np.uint8)
    assert whole[2:30] == pytest.approx(70 + 4 * (np.arange(2, 30) - offset), abs=0.5)
    kasane.run("convert", "in.mp4", "-o", "out.mp4")
    assert ffmpeg.streams("out.mp4")[0]["chroma_location"] == "left"
    half = ffmpeg.planes("out.mp4")[512:640].reshape(8, 16)
    # The encoder is lossy, and the two positions are 2 apart.
    assert half[:, 2:-2].mean() == pytest.approx(blue.mean() - 4 * offset, abs=1)


def test_a_matrix_that_is_not_known_is_refused(kasane, ffmpeg):
    ycgco = "-bsf h264_metadata=matrix_coefficients=8"
    ffmpeg(f"-f lavfi -i color=s=16x16:d=0.04 {LOSSLESS} {ycgco} a.h264")
    kasane.fails("convert", "a.h264", "-o", "out.mp4", saying="ycgco")


def test_a_turned_video_has_its_pixels_turned_too(kasane, ffmpeg):
    ffmpeg(f"-f lavfi -i testsrc2=s=96x64:d=0.08 -vf setsar=4/3 {ffmpeg.H264} in.mp4")
    path = kasane.folder / "in.mp4"
    upright, turned = (
        np.array([a, b, 0, -b, a, 0, 0, 0, 1 << 30], ">i4").tobytes()
        for a, b in [(1 << 16, 0), (0, 1 << 16)]
    )
    path.write_bytes(turned.join(path.read_bytes().rsplit(upright, 1)))  # the track's matrix
    kasane.run("convert", "in.mp4", "-o", "out.mp4")
    (video,) = ffmpeg.streams("out.mp4")
    assert (video["width"], video["height"], video["sample_aspect_ratio"]) == (64, 96, "3:4")
