"""Plays the sounds of frames, or mixes them into a film's track. Importing it opens no device."""

import io
import os
import sys
import warnings
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from footfall.components.marks import SOUNDS, Sound
from footfall.components.records import Array
from footfall.game.recording.assets import Assets
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing.camera import Camera

RATE = 44_100  # samples a second
MOST_VOICES = 16  # beyond which the oldest is cut off
_LONGEST = 600  # s of one sound
_WIDEST_PAN = 0.8  # what the far ear loses of a sound at the side of the view
_EARSHOT = 4.0  # times as far from the middle of the view as its furthest edge
_FULL_SCALE = 32767


class Voice(NamedTuple):
    """A sound as it is heard."""

    samples: Array  # [sample, ear], from -1 to 1
    gains: Array  # for each ear


def gains_of(sound: Sound, camera: Camera) -> Array:
    """How loud it is in the left ear and the right: in full in the middle of the view."""
    if sound.at is None:
        return np.full(2, sound.volume)
    offset = (complex(*sound.at) - camera.centre) * camera.zoom
    distance = 2 * abs(offset) / max(camera.width, camera.height)
    loudness = max(1 - (distance / _EARSHOT) ** 2, 0) / (1 + distance**2)
    pan = _WIDEST_PAN * min(max(2 * offset.real / camera.width, -1), 1)
    return np.asarray(sound.volume * loudness * np.minimum([1 - pan, 1 + pan], 1))


class _Clips:
    """Decodes each file once. What is wrong with one goes in the assets' `problems`."""

    def __init__(self, assets: Assets) -> None:
        self._assets, self._samples = assets, dict[str, Array | None]()

    def voices_in(self, frame: Frame, camera: Camera) -> list[Voice]:
        """The loudest last. A file that is played many times at once is one voice."""
        gains: dict[str, Array] = {}
        for sound in frame[SOUNDS]:
            gains[sound.path] = np.maximum(gains.get(sound.path, 0), gains_of(sound, camera))
        clips = ((self._clip(path), its) for path, its in gains.items())
        voices = [Voice(clip, its) for clip, its in clips if clip is not None and its.any()]
        return sorted(voices, key=lambda voice: voice.gains.max())[-MOST_VOICES:]

    def _clip(self, path: str) -> Array | None:
        if path not in self._samples:
            self._samples[path] = None
            if (data := self._assets.sound(path)) is not None:
                try:
                    self._samples[path] = _decode(path, data)
                except Exception as error:  # each decoder has its own
                    why = " ".join(str(error).split()) or "it is damaged"
                    self._assets.problems[path] = f"the sound {path!r} cannot be read: {why}"
        return self._samples[path]


class Speaker:
    """Plays sounds on the sound device. Without one, pyglet plays them to nobody."""

    def __init__(self, assets: Assets) -> None:
        self._clips, self._players = _Clips(assets), list[Any]()

    def open(self) -> None:
        """Open the device and load the decoder. Otherwise the first sound holds up its frame."""
        _media()
        _read_wav(_as_wav(np.zeros((1, 2))))

    def play(self, frame: Frame, camera: Camera) -> None:
        """Begin a tick's sounds. Call it once for each tick that is played forward."""
        for samples, gains in self._clips.voices_in(frame, camera):
            self._players = [player for player in self._players if player.source is not None]
            if len(self._players) >= MOST_VOICES:
                _end(self._players.pop(0))
            # It is panned here, since some of pyglet's drivers cannot place a sound.
            file = io.BytesIO(_as_wav(samples * gains.astype(np.float32)))
            self._players.append(player := _media().Player())
            player.queue(_media().load("voice.wav", file))
            player.play()

    def stop(self) -> None:
        """Cut off whatever is still playing."""
        while self._players:
            _end(self._players.pop())


class SoundTrack:
    """The sounds of a film, as a `Speaker` would have played them."""

    def __init__(self, assets: Assets) -> None:
        self._clips = _Clips(assets)
        self._voices: list[tuple[int, Voice]] = []  # each with its first sample

    def __bool__(self) -> bool:
        return bool(self._voices)

    def add(self, frame: Frame, camera: Camera, seconds: float) -> None:
        """Add a tick's sounds, so far into the film. Call it once for each tick, in order."""
        start = max(round(seconds * RATE), 0)
        self._voices += [(start, voice) for voice in self._clips.voices_in(frame, camera)]

    def as_wav(self, seconds: float) -> bytes:
        """The mix, for a film of some length."""
        mix, playing = np.zeros((round(seconds * RATE), 2), np.float32), list[tuple[int, Voice]]()
        for start, voice in self._voices:
            playing = [it for it in playing if it[0] + len(it[1].samples) > start]
            if len(playing) >= MOST_VOICES:
                began, oldest = playing.pop(0)
                _mix_in(mix[start:], oldest.samples[start - began :], -oldest.gains)
            playing.append((start, voice))
            _mix_in(mix[start:], *voice)
        return _as_wav(mix)


def _mix_in(mix: Array, samples: Array, gains: Array) -> None:
    mix[: len(samples)] += samples[: len(mix)] * gains.astype(np.float32)


def _end(player: Any) -> None:
    player.pause()
    player.delete()


def _decode(path: str, data: bytes) -> Array | None:
    """A file's samples, at `RATE` and for two ears. None if it has none."""
    rate, raw = _read_wav(data) if data[8:12] == b"WAVE" else _read_with_pyglet(path, data)
    if not len(raw):
        return None
    if len(raw) > _LONGEST * rate:
        raise ValueError(f"it lasts over {_LONGEST} s")
    samples = np.nan_to_num(raw.reshape(len(raw), -1)[:, :2].astype(np.float32))
    if raw.dtype.kind != "f":  # 8-bit samples are unsigned
        samples = samples / 2.0 ** (8 * raw.dtype.itemsize - 1) - (raw.dtype.kind == "u")
    if rate != RATE:
        moments, known = np.arange(len(raw) * RATE // rate) * (rate / RATE), np.arange(len(raw))
        samples = np.column_stack([np.interp(moments, known, ear) for ear in samples.T])
    return np.broadcast_to(samples.clip(-1, 1).astype(np.float32), (len(samples), 2))


def _read_wav(data: bytes) -> tuple[int, Array]:
    """scipy reads the 24-bit and floating-point files that editors save, and pyglet does not."""
    from scipy.io import wavfile

    with warnings.catch_warnings(action="ignore"):  # of chunks that hold no sound
        return wavfile.read(io.BytesIO(data))  # type: ignore[no-any-return]


def _read_with_pyglet(path: str, data: bytes) -> tuple[int, Array]:
    """Any format that the system has a decoder for."""
    try:
        source = _media().load(path, io.BytesIO(data), streaming=False).get_queue_source()
        form = source.audio_format
        packet = source.get_audio_data(form.align(int(form.bytes_per_second * (_LONGEST + 1))))
    except Exception:
        raise ValueError("it is no WAV file, and nothing on this system decodes it") from None
    raw = np.frombuffer(packet.data, {8: np.uint8, 16: np.int16, 32: np.int32}[form.sample_size])
    return form.sample_rate, raw.reshape(-1, form.channels)


def _as_wav(samples: Array) -> bytes:
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((2, 2, RATE, len(samples), "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * _FULL_SCALE).astype(np.int16).tobytes())
    return data.getvalue()


@cache
def _media() -> Any:
    """`pyglet.media`, which opens the sound device as it is imported."""
    with _without_stderr(), warnings.catch_warnings(action="ignore"):
        import pyglet.media
    return pyglet.media


@contextmanager
def _without_stderr() -> Iterator[None]:
    """Drop what C libraries write there: ALSA has many lines to say of a missing device."""
    if sys.__stderr__ is None:  # as under pythonw
        yield
        return
    sys.__stderr__.flush()
    with open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as real:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real.fileno(), 2)
