"""Video files, through ffmpeg."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
import tifffile

SOURCE = "-f lavfi -i testsrc2=size=96x64:rate=30000/1001 -frames:v 12"


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "webm", "avi"])
def test_frames_rate_and_colours_are_kept(kasane, ffmpeg, suffix):
    ffmpeg(f"{SOURCE} -vf scale=out_color_matrix=bt709,setsar=4/3 -colorspace bt709 in.mov")
    report = kasane.json("convert", "in.mov", "-o", f"out.{suffix}")
    assert report["frame_rate"] == pytest.approx(30000 / 1001)
    (video,) = ffmpeg.streams(f"out.{suffix}")
    facts = (video["nb_read_frames"], video["r_frame_rate"], video["sample_aspect_ratio"])
    assert facts == ("12", "30000/1001", "4:3")
    before, after = (
        np.frombuffer(ffmpeg(f"-i {name} -pix_fmt rgb24 -f rawvideo -"), np.uint8).astype(int)
        for name in ("in.mov", f"out.{suffix}")
    )
    # The wrong matrix is off by more than 20 in the pure colours, which fill most of the picture.
    assert np.quantile(np.abs(before - after), 0.75) <= 6


@pytest.mark.parametrize(("channels", "sample"), [((), np.uint16), ((3,), np.uint8)])
def test_nut_is_lossless(kasane, ffmpeg, channels, sample):
    frames = np.random.default_rng(1).integers(
        0, np.iinfo(sample).max, (5, 31, 45, *channels), sample
    )
    tifffile.imwrite(kasane.folder / "in.tif", frames, photometric="rgb" if channels else None)
    kasane.run("convert", "in.tif", "-o", "clip.nut")
    kasane.run("convert", "clip.nut", "-o", "out.tif")
    assert np.array_equal(tifffile.imread(kasane.folder / "out.tif"), frames)


def test_a_video_on_a_pipe_must_be_y4m(piped):
    _, message = piped(b"\0\0\0\x20ftypisom" + bytes(100), "dwt", "-", "-o", "-", status=1)
    assert "must be Y4M" in message


def test_an_odd_size_is_kept(piped, ffmpeg, y4m, clip):
    piped(y4m.pack(clip[:, :63, :95]), "dwt", "-", "-o", "out.mp4")
    (video,) = ffmpeg.streams("out.mp4")
    assert (video["width"], video["height"], video["nb_read_frames"]) == (95, 63, "5")


def test_odd_names_stay_names(kasane, ffmpeg):
    ffmpeg(f"{SOURCE} in.mp4")
    names = ["-y a 'b' \"c\" $(touch d);.mp4", "concat:in.mp4|%03d\n.mkv"]
    (kasane.folder / "in.mp4").rename(kasane.folder / names[0])
    assert kasane.json("convert", "./" + names[0], "-o", names[1])["frames"] == 12
    (kasane.folder / names[0]).unlink()
    assert "frames: 12" in kasane.run("convert", "-o", names[0], "--", names[1]).stdout
    assert {path.name for path in kasane.folder.iterdir()} == set(names)


def test_a_missing_ffmpeg_is_named(kasane, y4m, clip):
    (kasane.folder / "in.y4m").write_bytes(y4m.pack(clip))
    (kasane.folder / "in.mp4").write_bytes(b"\0\0\0\x20ftypisom" + bytes(100))
    nothing = {"PATH": str(kasane.folder)}
    kasane.fails("dwt", "in.y4m", "-o", "out.mp4", saying="install ffmpeg", env=nothing)
    kasane.fails("dwt", "in.mp4", "-o", "out.y4m", saying="install ffmpeg", env=nothing)
    kasane.run("dwt", "in.y4m", "-o", "out.y4m", env=nothing)


def test_files_that_are_cut_off_or_have_no_picture(kasane, ffmpeg, y4m):
    ffmpeg(f"{SOURCE} -c:v ffv1 cut.mkv -frames:v 12 cut.mp4")
    ffmpeg("-f lavfi -i sine=d=0.1 sound.mp4")
    for path in kasane.folder.glob("cut.*"):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    kasane.fails("convert", "cut.mp4", "-o", "out.y4m", saying="cut off")
    kasane.fails("convert", "sound.mp4", "-o", "out.y4m", saying="no video")
    assert "breaks off" in kasane.run("convert", "cut.mkv", "-o", "out.y4m", status=1).stderr
    assert 0 < len(y4m.unpack((kasane.folder / "out.y4m").read_bytes())[1]) < 12


@pytest.mark.parametrize("name", ["full.mkv", "full.y4m"])
def test_a_full_disk_is_a_failure(kasane, ffmpeg, piped, y4m, clip, name):
    (kasane.folder / name).symlink_to("/dev/full")
    _, message = piped(y4m.pack(clip), "convert", "-", "-o", name, status=1)
    assert "No space left" in message


def test_an_earlier_file_outlives_an_encoder_that_cannot_start(kasane, ffmpeg):
    np.save(kasane.folder / "wide.npy", np.zeros((2, 9000), np.uint8))  # too wide for MPEG-4
    kasane.fails("convert", "wide.npy", "-o", "out.avi", saying="ffmpeg could not write")
    (kasane.folder / "out.avi").write_text("earlier")
    kasane.fails("convert", "wide.npy", "-o", "out.avi", saying="ffmpeg could not write")
    assert (kasane.folder / "out.avi").read_text() == "earlier"
    np.save(kasane.folder / "small.npy", np.zeros((16, 16), np.uint8))
    kasane.run("convert", "small.npy", "-o", "out.avi")
    assert ffmpeg.streams("out.avi")[0]["nb_read_frames"] == "1"


def test_ctrl_c_leaves_a_playable_file(kasane, ffmpeg, y4m, clip):
    output = kasane.folder / "out.mp4"
    command = [kasane.program, "dwt", "-", "-o", output, "--device", "cpu"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        process.stdin.write(y4m.pack(list(clip) * 4))
        process.stdin.flush()
        while not output.exists():
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert process.wait(20) == 130
        message = process.stderr.read().decode()
    (video,) = ffmpeg.streams("out.mp4")
    assert f"interrupted after {video['nb_read_frames']} frame" in message


def test_12_bits_in_16_make_no_black_video(kasane, ffmpeg):
    np.save(kasane.folder / "dim.npy", np.full((16, 16), 4095, np.uint16))
    kasane.fails("convert", "dim.npy", "-o", "dim.mp4", saying="look black")
    kasane.run("convert", "dim.npy", "-o", "dim.nut")
