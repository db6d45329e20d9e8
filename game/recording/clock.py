"""Keeps the world's clock in a recording, whose own ticks count from 0 and never jump."""

from dataclasses import replace

from footfall.components.frame_parts import WorldPart
from footfall.game.recording.frames import Frame

# How many ticks the world's clock is ahead of the recording's, if any: after a load, say.
_CLOCK_OFFSET = WorldPart(
    "clock", "the clock", int, is_valid=lambda offsets: all(abs(it) < 1 << 62 for it in offsets)
)


def renumbered(frame: Frame, tick: int) -> Frame:
    """A world's frame as a recording's."""
    if frame.tick == tick:
        return frame
    return replace(frame, tick=tick, parts={**frame.parts, _CLOCK_OFFSET: (frame.tick - tick,)})


def with_world_time(frame: Frame) -> Frame:
    """A recording's frame with the `time` that it had, so that animations show as they did."""
    offsets = frame[_CLOCK_OFFSET]
    return replace(frame, time=(frame.tick + offsets[0]) / frame.tick_rate) if offsets else frame
