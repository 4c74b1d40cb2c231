"""Each frame keeps its time, and the sound stays whole and in step."""

import os
import resource
import subprocess

import numpy as np
import pytest

FINE = "-fps_mode passthrough -enc_time_base:v 1/90000"
SLOWING = "-vf select='lt(t,1)+not(mod(n,3))' -fps_mode passthrough"  # from 30 frames/s to 10


@pytest.mark.parametrize(
    ("seconds", "suffix", "precision"),
    [
        ("(N+0.3*sin(N*1.7))/30", "mp4", 1e-5),  # as a phone's
        ("if(lt(N,45),N/30,1.5+(N-45)/240)", "avi", 0.0011),
        ("N/30.02", "nut", 1e-5),
    ],
)
def test_uneven_frames_keep_their_times(kasane, ffmpeg, seconds, suffix, precision):
    timing = f"-vf settb=1/90000,setpts='({seconds})/TB' {FINE}"
    ffmpeg(f"-f lavfi -i testsrc2=s=96x64:r=30:d=2 {timing} {ffmpeg.H264} in.mp4")
    assert kasane.json("convert", "in.mp4", "-o", f"out.{suffix}")["frames"] == 60
    before, after = (ffmpeg.watch(name, sound=False) for name in ("in.mp4", f"out.{suffix}"))
    assert after.times == pytest.approx(before.times, abs=precision)


def test_a_rate_that_falls_does_not_shorten_the_video(kasane, ffmpeg, y4m):
    ffmpeg(f"{ffmpeg.clapper(3, at=2.5)} {SLOWING} {ffmpeg.H264} -c:a flac in.mkv")
    times = np.r_[0:30, 30:90:3] / 30
    # This reads its input twice. What it thinks of the flash does not matter here.
    command = [kasane.program, "stabilize", "in.mkv", "-o", "out.mp4", "--canvas", "all"]
    assert subprocess.call([*command, "--device", "cpu"], cwd=kasane.folder) in (0, 3)
    after = ffmpeg.watch("out.mp4")
    assert after.times == pytest.approx(times, abs=0.001)
    assert (after.lag, after.seconds_of_sound) == pytest.approx((0, 3), abs=0.02)
    assert float(ffmpeg.streams("out.mp4")[0]["duration"]) == pytest.approx(3, abs=0.05)
    rate = kasane.json("convert", "in.mkv", "-o", "out.y4m")["frame_rate"]
    fields, frames = y4m.unpack((kasane.folder / "out.y4m").read_bytes())
    assert np.divide(*map(int, fields["F"].split(":"))) == rate == pytest.approx(49 / 2.9, 1e-3)
    assert len(frames) == 50


def test_another_rate_spaces_the_frames_evenly(kasane, ffmpeg):
    ffmpeg(f"{ffmpeg.clapper(2, at=1)} {SLOWING} {ffmpeg.H264} -c:a flac in.mkv")
    kasane.run("convert", "in.mkv", "-o", "out.mp4", "--frame-rate", 20)
    (video,) = ffmpeg.streams("out.mp4")
    assert (video["avg_frame_rate"], float(video["duration"])) == ("20/1", 2)


def test_a_bare_stream_plays_at_its_own_rate(kasane, ffmpeg):
    ffmpeg(f"-f lavfi -i testsrc2=s=96x64:r=30:d=1 {ffmpeg.H264} in.h264")
    assert kasane.json("convert", "in.h264", "-o", "out.mp4")["frame_rate"] == 30
    assert ffmpeg.watch("out.mp4", sound=False).times == pytest.approx(np.arange(30) / 30, abs=1e-5)


@pytest.mark.parametrize(
    ("source", "result", "delay"),
    [("mkv", "mkv", 0.5), ("ts", "mp4", 0.5), ("ts", "mov", -0.5), ("mkv", "avi", 0.5)],
)
def test_a_picture_that_starts_before_or_after_its_sound(kasane, ffmpeg, source, result, delay):
    shift = f"-vf setpts=PTS+{delay}/TB" if delay > 0 else f"-af asetpts=PTS+{-delay}/TB"
    ffmpeg(f"{ffmpeg.clapper(1, at=0.5)} {shift} {FINE} {ffmpeg.H264} -c:a ac3 in.{source}")
    kasane.run("convert", f"in.{source}", "-o", f"out.{result}")
    after = ffmpeg.watch(f"out.{result}")
    slack = 0.05 if result == "avi" else 0.01  # its times are whole frames
    assert len(after.times) == 30
    assert after.lag == pytest.approx(-delay, abs=slack)
    assert after.seconds_of_sound == pytest.approx(max(1, 1 - delay), abs=0.04 + slack)


@pytest.mark.parametrize("seconds", [0.1, 3])
def test_sound_of_another_length_is_copied_whole(kasane, ffmpeg, seconds):
    ffmpeg(f"-f lavfi -i testsrc2=size=96x64:d=1 -f lavfi -i sine=d={seconds} in.mp4")
    (kasane.folder / "out.mp4").write_text("earlier")
    kasane.run("denoise", "in.mp4", "-o", "out.mp4", "--device", "cpu")
    before, after = ffmpeg.watch("in.mp4"), ffmpeg.watch("out.mp4")
    assert len(after.times) == 25
    assert np.array_equal(after.sound, before.sound)
    assert {path.name for path in kasane.folder.iterdir()} == {"in.mp4", "out.mp4", "sound.raw"}


def test_sound_that_was_trimmed_away_stays_away(kasane, ffmpeg):
    ffmpeg(f"{ffmpeg.clapper(2, at=1.5)} {ffmpeg.H264} whole.mp4")
    ffmpeg("-ss 1 -i whole.mp4 -c copy in.mp4")
    kasane.run("convert", "in.mp4", "-o", "out.mkv")
    after = ffmpeg.watch("out.mkv")
    assert after.lag == pytest.approx(0, abs=0.005)
    assert 1 <= after.seconds_of_sound < 1 + 3 * 1024 / 48000  # AAC adds a frame or so at each end


def test_a_track_that_cannot_be_decoded_is_left_out(kasane, ffmpeg):
    tracks = "-map 0 -map 1 -map 1 -c:a:0 alac -c:a:1 aac"
    ffmpeg(f"{ffmpeg.clapper(1, at=0.5)} {tracks} {ffmpeg.H264} in.mov")
    path = kasane.folder / "in.mov"
    path.write_bytes(path.read_bytes().replace(b"alac", b"apac"))  # an iPhone's spatial sound
    assert "sound track 1 of in.mov" in kasane.run("convert", "in.mov", "-o", "out.mp4").stderr
    assert ffmpeg.watch("out.mp4").lag == pytest.approx(0, abs=0.01)


def test_surround_sound_goes_into_webm(kasane, ffmpeg):
    surround = "-af aformat=channel_layouts=5.1(side) -c:a ac3"
    ffmpeg(f"{ffmpeg.clapper(0.5, at=0.2)} {surround} {ffmpeg.H264} in.mkv")
    assert kasane.run("convert", "in.mkv", "-o", "out.webm").stderr == ""
    assert ffmpeg.streams("out.webm")[1]["channels"] == 6
    assert ffmpeg.watch("out.webm").lag == pytest.approx(0, abs=0.02)


def test_no_room_for_the_sound_loses_neither_the_picture_nor_an_earlier_file(kasane, ffmpeg):
    ffmpeg(f"{ffmpeg.clapper(1, at=0.5)} {ffmpeg.H264} -c:a pcm_f32le in.mov")  # 192 kB of it
    (kasane.folder / "out.mov").write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = kasane.run("convert", "in.mov", "-o", "out.mov", status=1, preexec_fn=limit)
    assert "could not add the sound" in done.stderr
    assert (kasane.folder / "out.mov").read_text() == "earlier"
    assert [stream["nb_read_frames"] for stream in ffmpeg.streams("out.partial.mov")] == ["30"]


def test_a_named_pipe_gets_the_sound_too(kasane, ffmpeg):
    ffmpeg(
        f"{ffmpeg.clapper(1, at=0.5)} -vf setpts=PTS+0.5/TB {FINE} {ffmpeg.H264} -c:a flac in.mkv"
    )
    os.mkfifo(kasane.folder / "pipe.mkv")
    with subprocess.Popen(["cp", "pipe.mkv", "out.mkv"], cwd=kasane.folder) as reader:
        try:
            kasane.run("convert", "in.mkv", "-o", "pipe.mkv", timeout=60)
            reader.wait(60)
        finally:
            reader.kill()
    assert ffmpeg.watch("out.mkv").lag == pytest.approx(-0.5, abs=0.01)


@pytest.mark.parametrize(
    "codec",
    [
        "libx264 -preset ultrafast -g 30",
        "libx265 -preset ultrafast -x265-params log-level=none:keyint=30:scenecut=0:open-gop=0",
    ],
)
def test_a_recording_may_start_anywhere(kasane, ffmpeg, codec):
    ffmpeg(f"{ffmpeg.clapper(2, at=1.5)} -c:v {codec} whole.ts")
    whole = (kasane.folder / "whole.ts").read_bytes()
    (kasane.folder / "in.ts").write_bytes(whole[len(whole) // 4 | 1 :])  # within a packet
    assert "between key frames" in kasane.run("convert", "in.ts", "-o", "out.mp4").stderr
    after = ffmpeg.watch("out.mp4")
    assert (len(after.times), after.lag) == pytest.approx((30, 0), abs=0.01)


def test_a_late_start_excuses_no_later_damage(kasane, ffmpeg):
    ffmpeg(f"-f lavfi -i testsrc2=s=96x64:r=30:d=4 {ffmpeg.H264} -g 30 whole.ts")
    whole = (kasane.folder / "whole.ts").read_bytes()
    packets = np.frombuffer(whole, np.uint8).reshape(-1, 188).copy()
    packets[-60:-20, 60:] = np.random.default_rng(1).integers(0, 256, (40, 128))
    (kasane.folder / "in.ts").write_bytes(packets[40:].tobytes())
    assert "is damaged" in kasane.run("convert", "in.ts", "-o", "out.y4m", status=1).stderr


def test_a_cut_at_an_open_group_of_pictures(kasane, ffmpeg):
    x264 = "-c:v libx264 -x264-params keyint=25:open-gop=1:scenecut=0:b-adapt=0"
    ffmpeg(f"-f lavfi -i testsrc2=s=96x64:d=3 {x264} whole.ts")
    ffmpeg("-i whole.ts -ss 1.1 -c copy in.ts")
    assert kasane.json("convert", "in.ts", "-o", "out.y4m")["frames"] == 25


def test_joined_recordings_play_on(kasane, ffmpeg):
    ffmpeg(f"-f lavfi -i testsrc2=s=96x64:d=1 {ffmpeg.H264} a.ts -s 192x96 {ffmpeg.H264} b.ts")
    parts = [(kasane.folder / name).read_bytes() for name in ("a.ts", "b.ts")]
    (kasane.folder / "in.ts").write_bytes(b"".join(parts))
    kasane.run("convert", "in.ts", "-o", "out.mp4")
    assert ffmpeg.watch("out.mp4", sound=False).times == pytest.approx(np.arange(50) / 25, abs=1e-3)
