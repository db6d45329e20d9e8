"""`sim.draw.sound`: in frames, in a film's track, and on a device."""

import ctypes.util
import io
import os
import subprocess
import sys

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image
from scipy.io import wavfile

from footfall.components.marks import SOUNDS
from footfall.game import Level, Simulation
from footfall.game.outputs import is_stamped
from footfall.game.recording.assets import Assets
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.recording.writing import Recorder
from footfall.game.simulation import world_of
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.game.tools.viewer.encoding import as_mp4
from footfall.game.tools.viewer.sound import MOST_VOICES, RATE, SoundTrack

CAMERA = Camera(200, 100, 10 + 5j, 10.0)  # which shows the level


@pytest.fixture
def sim():
    return Simulation(Level(20, 10))


def write_tone(file, kind=np.int16, rate=RATE, ears=1, seconds=0.2):
    """440 Hz, at half of full scale."""
    wave = np.sin(np.arange(round(rate * seconds)) * 2 * np.pi * 440 / rate) / 2
    full, zero = {np.uint8: (128, 128), np.int16: (2**15, 0), np.int32: (2**31, 0)}.get(
        kind, (1, 0)
    )
    wavfile.write(file, rate, np.column_stack([wave * full + zero] * ears).astype(kind))


def add(track, sim, seconds, *sounds, **options):
    for sound in sounds:
        sim.draw.sound(sound, **options)
    sim.step()
    track.add(frame_of(world_of(sim)), CAMERA, seconds)
    return track


def mix_of(track, seconds=1):
    return wavfile.read(io.BytesIO(track.as_wav(seconds)))[1] / 2**15


def test_a_sound_is_in_one_frame_and_its_file_is_recorded(sim, tmp_path):
    write_tone(tmp_path / "a.wav")
    data, ann = (tmp_path / "a.wav").read_bytes(), sim.spawn((3, 4))
    sim.add_system(lambda sim, dt: sim.tick in (2, 3) and sim.draw.sound("a.wav", at=ann))
    before = sim.state_hash()
    sim.draw.sound("a.wav", volume=0.5)
    assert sim.state_hash() == before
    recorder = Recorder(world_of(sim), tmp_path / "a.rec", "test", tmp_path)
    sim.step(5)
    recorder.close()
    (tmp_path / "a.wav").unlink()
    reader, placed = FrameReader(tmp_path / "a.rec"), (("a.wav", 1, (3, 4)),)
    heard = [reader.frame_at(tick)[SOUNDS] for tick in range(6)]
    assert heard == [(), (("a.wav", 0.5, None),), (), placed, placed, ()]
    assert reader.assets.sound("a.wav") == data


@pytest.mark.parametrize(
    "form",
    [(np.uint8, 11_025, 1), (np.int16, RATE, 2), (np.int32, 48_000, 1), (np.float32, 96_000, 2)],
)
def test_every_kind_of_wav_is_mixed_in_at_its_moment(sim, tmp_path, form):
    write_tone(tmp_path / "a.wav", *form)
    mix = mix_of(add(SoundTrack(Assets(tmp_path)), sim, 0.5, "a.wav", "a.wav"))
    moments = np.arange(RATE) / RATE - 0.5
    expected = np.sin(moments * 2 * np.pi * 440) / 2 * ((moments >= 0) & (moments < 0.2))
    assert np.abs(mix - expected[:, None]).mean() < 0.002


def test_a_sound_is_quieter_and_to_one_side_by_where_it_is(sim, tmp_path):
    write_tone(tmp_path / "a.wav")
    middle, left, right, beyond, far = (
        mix_of(add(SoundTrack(Assets(tmp_path)), sim, 0, "a.wav", at=(x, 5))).max(axis=0)
        for x in (10, 1, 19, 30, 90)
    )
    assert middle == pytest.approx([0.5, 0.5], abs=0.01)
    assert middle[0] > left[0] > 2 * left[1] > 0
    assert (right == left[::-1]).all()
    assert right[1] > beyond[1] > far[1] == 0


def test_the_oldest_voice_gives_way(sim, tmp_path):
    wavfile.write(tmp_path / "a.wav", RATE, np.full(RATE, 0.01, np.float32))
    track = SoundTrack(Assets(tmp_path))
    for tick in range(2 * MOST_VOICES):
        add(track, sim, tick / 60, "a.wav")
    assert mix_of(track).max() == pytest.approx(0.01 * MOST_VOICES, abs=1e-3)


def test_bad_files_are_named_and_skipped(sim, tmp_path):
    write_tone(tmp_path / "a.wav")
    (tmp_path / "cut.wav").write_bytes((tmp_path / "a.wav").read_bytes()[:30])
    write_tone(tmp_path / "empty.wav", seconds=0)
    track = add(SoundTrack(assets := Assets(tmp_path)), sim, 0, "gone.wav", "cut.wav", "empty.wav")
    assert not track
    assert [name for name, it in assets.problems.items() if name in it] == ["gone.wav", "cut.wav"]


def test_a_film_has_its_track_and_is_as_before_without_one(sim, tmp_path):
    write_tone(tmp_path / "a.wav")
    frames, track = [Image.new("RGB", (64, 64))] * 10, SoundTrack(Assets(tmp_path))
    assert as_mp4(frames, 10, track) == as_mp4(frames, 10)
    (film := tmp_path / "a.mp4").write_bytes(as_mp4(frames, 10, add(track, sim, 0.5, "a.wav")))
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", film, "-ac", "1", "-f", "f32le", "-"]
    heard = np.frombuffer(subprocess.run(command, capture_output=True).stdout, np.float32)
    assert np.flatnonzero(np.abs(heard) > 0.2)[[0, -1]] / RATE == pytest.approx(
        [0.5, 0.7], abs=0.01
    )
    assert is_stamped(film)


PLAY = """
import time, pathlib, pyglet
pyglet.options.shadow_window = False
from footfall.components.marks import SOUNDS, Sound
from footfall.game.recording.assets import Assets
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.game.tools.viewer.sound import Speaker
speaker = Speaker(Assets(pathlib.Path()))
speaker.play({SOUNDS: (Sound("a.wav", 1.0, (-9.0, 0.0)),)}, Camera(200, 100, 0j, 10.0))
time.sleep(0.5)
speaker.stop()
"""


@pytest.mark.skipif(not ctypes.util.find_library("openal"), reason="needs OpenAL Soft")
def test_a_speaker_is_heard_on_a_device(tmp_path):
    """OpenAL Soft's `wave` device writes what it would play to a file."""
    write_tone(tmp_path / "a.wav")
    settings = "channels=stereo\nsample-type=float32\ndrivers=wave\n[wave]\nfile=out.wav\n"
    (tmp_path / "al.conf").write_text(settings)
    play(tmp_path, ALSOFT_CONF=str(tmp_path / "al.conf"))
    rate, heard = wavfile.read(tmp_path / "out.wav")
    assert np.ptp(np.flatnonzero(np.abs(heard[:, 0]) > 0.1)) / rate == pytest.approx(0.2, abs=0.02)
    assert heard[:, 0].max() > 2 * heard[:, 1].max()


def test_a_speaker_says_nothing_without_a_device(tmp_path):
    write_tone(tmp_path / "a.wav")
    assert play(tmp_path) == ""


def play(folder, **environment):
    command, variables = [sys.executable, "-c", PLAY], os.environ | environment
    return subprocess.check_output(
        command, cwd=folder, env=variables, stderr=subprocess.STDOUT, text=True
    )
