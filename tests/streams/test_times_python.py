"""Frames' times and sound, through Python's reader and writer."""

from itertools import islice

import kasane as ks
import numpy as np
import pytest

TIMES = np.r_[0:30, 30:60:3] / 30


@pytest.fixture
def slowing(ffmpeg):
    uneven = "-vf select='lt(t,1)+not(mod(n,3))' -fps_mode passthrough"
    ffmpeg(f"{ffmpeg.clapper(2, at=1.2)} {uneven} {ffmpeg.H264} -c:a alac in.mov")
    return ffmpeg.folder / "in.mov"


def test_a_writer_takes_the_times_of_frames_that_were_read_long_before(ffmpeg, slowing):
    with ks.Frames(slowing) as frames:
        assert frames.time is None
        pictures, times = zip(*((frame, frames.time) for frame in frames), strict=True)
        assert times == pytest.approx(TIMES, abs=1e-5)
        with ks.FrameWriter(ffmpeg.folder / "out.mp4", like=frames, rate=frames.rate) as writer:
            for picture in pictures:
                writer.write(picture)
    after = ffmpeg.watch("out.mp4")
    assert after.times == pytest.approx(TIMES, abs=1e-5)
    assert (after.lag, after.seconds_of_sound) == pytest.approx((0, 2), abs=0.005)


def test_a_part_of_a_video_has_that_part_of_the_sound(ffmpeg, slowing):
    with (
        ks.Frames(slowing) as frames,
        ks.FrameWriter(ffmpeg.folder / "out.mp4", like=frames) as out,
    ):
        frames.seek(24)
        for frame in islice(frames, 12):
            out.write(frame)
    after = ffmpeg.watch("out.mp4")
    assert after.times == pytest.approx(TIMES[24:36] - 0.8, abs=1e-5)
    assert after.lag == pytest.approx(0, abs=0.005)
    assert 0.7 < after.seconds_of_sound < 0.8


def test_frames_that_are_picked_out_are_given_their_times(ffmpeg, slowing):
    with (
        ks.Frames(slowing) as frames,
        ks.FrameWriter(ffmpeg.folder / "out.mkv", like=frames) as out,
    ):
        for frame in islice(frames, 0, None, 4):
            out.write(frame, frames.time)
        for time in 0.5, -1, np.nan:
            with pytest.raises(ValueError, match="time must be"):
                out.write(frame, time)
    after = ffmpeg.watch("out.mkv")
    assert after.times - after.times[0] == pytest.approx(TIMES[::4], abs=0.001)
    assert after.lag == pytest.approx(0, abs=0.03)


def test_an_operation_on_paths_keeps_the_times(ffmpeg, slowing):
    ks.denoise(slowing, out=ffmpeg.folder / "out.mp4", sigma=1, device="cpu")
    after = ffmpeg.watch("out.mp4")
    assert after.times == pytest.approx(TIMES, abs=1e-5)
    assert after.lag == pytest.approx(0, abs=0.005)
