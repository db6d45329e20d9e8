"""Shows users their own code in an error, and none of Footfall's."""

import traceback
from concurrent import futures
from itertools import dropwhile
from pathlib import Path

import esper

from footfall import components, systems

_OWN_FILES = __file__, components.__file__, systems.__file__, esper.__file__
_OWN_FOLDERS = {Path(file).parent for file in _OWN_FILES}
_PYTHONS_FOLDERS = {Path(module.__file__ or "").parent for module in (traceback, futures)}


def _is_users(frame: traceback.FrameSummary) -> bool:
    path = Path(frame.filename)
    is_library = not {"typer", "click", "pyglet", "asyncio"}.isdisjoint(path.parts[-4:-1])
    is_python = frame.filename.startswith("<frozen") or path.parent in _PYTHONS_FOLDERS
    return not (is_library or is_python) and _OWN_FOLDERS.isdisjoint(path.parents)


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The frames of the user's code that Footfall called, without whatever launched Footfall."""
    frames = traceback.extract_tb(error.__traceback__)
    return list(filter(_is_users, dropwhile(_is_users, frames)))


def describe(error: BaseException) -> str:
    """A traceback of the user's frames; or a whole one, if the fault can only be Footfall's."""
    report = traceback.TracebackException.from_exception(error)
    frames = users_frames(error)
    if frames or isinstance(error, SyntaxError):
        report.stack = traceback.StackSummary.from_list(frames)
    return "".join(report.format()).rstrip()
