"""Shows users their own code in an error, and none of Footfall's."""

import traceback
from concurrent import futures
from itertools import dropwhile
from pathlib import Path

import esper

from footfall import components, systems

_OWN_FOLDERS = tuple(
    Path(file).parent for file in (__file__, components.__file__, systems.__file__, esper.__file__)
)
_PYTHONS_FOLDERS = tuple(Path(module.__file__ or "").parent for module in (traceback, futures))


def _is_users_file(filename: str) -> bool:
    parents = Path(filename).parents
    is_plumbing = any(
        part in ("typer", "click", "pyglet", "asyncio") for part in Path(filename).parts[-4:-1]
    )
    is_python = filename.startswith("<frozen") or Path(filename).parent in _PYTHONS_FOLDERS
    return not (is_plumbing or is_python or any(folder in parents for folder in _OWN_FOLDERS))


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The frames of the user's code that Footfall called, without whatever launched Footfall."""
    frames = dropwhile(
        lambda frame: _is_users_file(frame.filename), traceback.extract_tb(error.__traceback__)
    )
    return [frame for frame in frames if _is_users_file(frame.filename)]


def describe(error: BaseException) -> str:
    """A traceback of the user's frames; or a whole one, if the fault can only be Footfall's."""
    report = traceback.TracebackException.from_exception(error)
    frames = users_frames(error)
    if frames or isinstance(error, SyntaxError):
        report.stack = traceback.StackSummary.from_list(frames)
    return "".join(report.format()).rstrip()
