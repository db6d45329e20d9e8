"""Short sounds, from square and triangle waves and noise."""

import wave
from pathlib import Path
from random import Random
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Samples: TypeAlias = NDArray[np.float64]

RATE = 8000  # samples a second
ATTACK = 0.004  # s, so that no sound begins with a click
C4, E4, G4, C5, E5, G5, C6 = 262, 330, 392, 523, 659, 784, 1047  # Hz


def faded(samples: Samples) -> Samples:
    rise = np.minimum(np.arange(len(samples)) / (ATTACK * RATE), 1)
    return np.asarray(samples * rise * np.linspace(1, 0, len(samples)))


def tone(seconds: float, pitch: float, to: float | None = None, edge: float = 1) -> Samples:
    """A triangle wave that slides between two pitches. The more `edge`, the squarer it is."""
    turns = np.cumsum(np.linspace(pitch, to or pitch, round(seconds * RATE))) / RATE
    return faded(np.clip((4 * abs(turns % 1 - 0.5) - 1) * edge, -1, 1))


def noise(seconds: float, pitch: float) -> Samples:
    chance, times = Random(0), np.arange(round(seconds * RATE)) * pitch / RATE
    levels = [chance.uniform(-1, 1) for _ in range(int(times[-1]) + 2)]
    return faded(np.interp(times, np.arange(len(levels)), levels))


def tune(beat: float, *notes: float, last: float) -> Samples:
    lengths = [beat] * (len(notes) - 1) + [last]
    return np.concatenate([tone(*each, edge=1.6) for each in zip(lengths, notes, strict=True)])


def sounds() -> dict[str, Samples]:
    knock = (tone(0.09, 240, 130) + noise(0.09, 2500)) / 2
    return {
        "pick_up": tune(0.06, E5, G5, C6, last=0.2),
        "door": np.concatenate([tone(0.25, 70, 120, edge=5) / 2, knock]),
        "hit": (tone(0.2, 300, 60, edge=4) + noise(0.2, 4000)) / 2,
        "growl": (tone(0.5, 95, 60, edge=4) + tone(0.5, 113, 71, edge=4) + noise(0.5, 600)) / 3,
        "talk": tune(0.05, G4, C5, E4, last=0.07) * 0.7,
        "shove": noise(0.25, 700) * 0.8,
        "step": noise(0.05, 1200) * 0.5,
        "win": tune(0.13, G4, C5, E5, G5, E5, G5, C6, last=0.6),
        "lose": tune(0.25, G4, E4, C4, G4 / 2, last=0.6),
        "bow": (tone(0.14, 520, 180) + noise(0.14, 4000) / 2) / 2,
        "build": np.concatenate([knock, knock * 0.7, knock]),
    }


def write(folder: Path) -> None:
    for name, samples in sounds().items():
        with wave.open(str(folder / f"{name}.wav"), "wb") as file:
            file.setparams((1, 1, RATE, len(samples), "NONE", ""))
            file.writeframes(np.round(128 + 80 * samples).astype(np.uint8).tobytes())
