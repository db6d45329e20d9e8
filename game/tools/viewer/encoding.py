"""Turns frames into the bytes of a PNG, a GIF or an MP4. Importing it needs no OpenGL."""

import io
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from footfall.components.errors import FootfallError
from footfall.game.outputs import STAMP, is_stamped
from footfall.game.tools.viewer.sound import SoundTrack

_FFMPEG_VARIABLE = "IMAGEIO_FFMPEG_EXE"


def as_stamped_png(frame: Image.Image) -> bytes:
    (notes := PngInfo()).add_text("Comment", STAMP)
    frame.save(data := io.BytesIO(), "PNG", pnginfo=notes)
    return data.getvalue()


def check_ffmpeg() -> None:
    """Raise now, rather than at the run's first frame, if no .mp4 can be made."""
    as_mp4([Image.new("RGB", (64, 64))], 1)


def as_mp4(frames: Iterable[Image.Image], rate: int, track: SoundTrack | None = None) -> bytes:
    """An H.264 film. Frames are encoded as they come, so a long one needs little memory.

    `track` is read after the last of them, so it can be filled as they are drawn.
    """
    try:
        import imageio_ffmpeg
    except ImportError:
        raise FootfallError(
            "an .mp4 needs imageio-ffmpeg; install Footfall's video extra, or write a .gif"
        ) from None
    stamp = ["-metadata", f"comment={STAMP}"]
    options = {"fps": rate, "quality": 7, "macro_block_size": 2, "output_params": stamp}
    with TemporaryDirectory() as folder:
        file, writer, count = Path(folder) / "film.mp4", None, 0
        try:
            for frame in frames:
                count += 1
                size = frame.width // 2 * 2, frame.height // 2 * 2  # as the codec needs
                try:
                    if writer is None:
                        writer = imageio_ffmpeg.write_frames(str(file), size, **options)
                        writer.send(None)  # which starts ffmpeg
                    writer.send(frame.crop((0, 0, *size)).tobytes())
                except OSError as error:
                    raise _ffmpeg_error(error.strerror or "it stopped taking frames") from None
                except RuntimeError as error:
                    raise _ffmpeg_error(str(error)) from None
                except (
                    LookupError,
                    ValueError,
                    subprocess.SubprocessError,
                ):  # from reading its encoders
                    raise _ffmpeg_error("that program is not ffmpeg") from None
        finally:
            if writer is not None:
                writer.close()
        if not is_stamped(file):  # ffmpeg writes the metadata last
            raise _ffmpeg_error("it did not finish the film")
        if track:
            file = _with_sound(imageio_ffmpeg.get_ffmpeg_exe(), file, track.as_wav(count / rate))
        return file.read_bytes()


def _with_sound(ffmpeg: str, film: Path, sound: bytes) -> Path:
    """A new file beside a film, with its pictures and its metadata as they are."""
    whole = film.with_stem("with-sound")
    inputs = ["-i", str(film), "-f", "wav", "-i", "pipe:"]
    command = [ffmpeg, "-v", "error", *inputs, "-c:v", "copy", "-c:a", "aac", str(whole)]
    if subprocess.run(command, input=sound, capture_output=True).returncode:
        raise _ffmpeg_error("it could not add the sound")
    return whole


def _ffmpeg_error(why: str) -> FootfallError:
    if program := os.environ.get(_FFMPEG_VARIABLE):
        return FootfallError(
            f"cannot make an .mp4 with {program!r}, which {_FFMPEG_VARIABLE} names: {why}; "
            "set it to ffmpeg's path, or unset it"
        )
    return FootfallError(f"cannot make an .mp4 with ffmpeg: {why}")


def as_gif(frames: Iterable[Image.Image], milliseconds: int) -> bytes:
    """A looping GIF. Frames share a palette, so still parts do not flicker and are stored once."""
    pictures = list(frames)
    some = pictures[:: 1 + len(pictures) // 6]
    samples = Image.fromarray(np.concatenate([np.asarray(picture) for picture in some]))
    # Half the palette is for the commonest colours, and half for small bright things.
    methods = Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE
    halves = [samples.quantize(127, method).getpalette() or [] for method in methods]
    colours = Image.new("P", (1, 1))
    colours.putpalette(halves[0] + halves[1])
    first, *rest = (it.quantize(palette=colours, dither=Image.Dither.NONE) for it in pictures)
    data = io.BytesIO()
    first.save(
        data, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0, comment=STAMP
    )
    return data.getvalue()
