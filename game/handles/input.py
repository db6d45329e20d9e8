"""The keyboard and the mouse, as a simulation sees them."""

import string
from numbers import Integral

from footfall.components.atomic import atomic_members
from footfall.components.errors import FootfallError, brief, whole
from footfall.components.input import (
    MOST_OPTIONS,
    ButtonClick,
    Choice,
    InputState,
    Question,
    Questions,
    option_for,
)
from footfall.components.looks import read_words
from footfall.components.marks import Marks
from footfall.game.world import World
from footfall.systems.arguments import Point, PointLike, as_pair, read_point, unknown

KEYS = (
    *("space", "enter", "escape", "tab", "backspace", "delete", "shift", "ctrl", "alt"),
    *("left", "right", "up", "down", "home", "end", "pageup", "pagedown"),
    *(f"f{number}" for number in range(1, 13)),
    *string.ascii_lowercase,
    *string.digits,
    *",./;'[]\\-=`",
)
# What else a program may claim from the viewer.
_MOUSE, CLICKS, RIGHT_CLICKS, DRAGS = "mouse", "clicks", "right clicks", "drags"
DIRECTION = "direction"
_ALIASES = {" ": "space", "return": "enter", "esc": "escape", "control": "ctrl", "option": "alt"}
_WAYS = {1: ("d", "right"), 1j: ("w", "up"), -1: ("a", "left"), -1j: ("s", "down")}


@atomic_members
class Input:
    """`sim.input`: the player's keys and mouse. Points are in metres.

    Whatever a program reads here is no longer the viewer's. Presses, clicks, drags and choices
    last for one tick. Keys are letters, digits, or names such as "space", "left" and "f1".
    """

    def __init__(self, world: World) -> None:
        self._world, self._state = world, world.resource(InputState)
        self._claims: set[str] = set()  # for the viewer; they make no difference to the run
        self._descriptions: dict[str, str] = {}  # likewise

    @property
    def direction(self) -> Point:
        """Where WASD or the arrows point: a vector of length 1, or (0, 0)."""
        way = complex(sum(way for way, keys in _WAYS.items() if sum(map(self.held, keys))))
        return as_pair(way / (abs(way) or 1))

    def held(self, key: str) -> bool:
        """Whether a key is down."""
        return self._claim(read_key(key)) in self._state.held

    def pressed(self, key: str) -> bool:
        """Whether a key has gone down since the last tick."""
        return self._claim(read_key(key)) in self._state.now.presses

    @property
    def mouse(self) -> Point:
        """Where the pointer is; (0, 0) until it has moved."""
        self._claim(_MOUSE)
        return as_pair(self._state.mouse)

    @property
    def clicks(self) -> list[Point]:
        """Where the left button has been clicked since the last tick."""
        self._claim(CLICKS)
        return list(map(as_pair, self._state.now.clicks))

    @property
    def right_clicks(self) -> list[Point]:
        """The same for the right button."""
        self._claim(RIGHT_CLICKS)
        return list(map(as_pair, self._state.now.right_clicks))

    @property
    def drags(self) -> list[tuple[Point, Point]]:
        """The start and end of each drag of the left button that has ended since the last tick."""
        self._claim(DRAGS)
        return [(as_pair(start), as_pair(end)) for start, end in self._state.now.drags]

    @property
    def dragging(self) -> tuple[Point, Point] | None:
        """The start of the drag under way, and where it has got to."""
        self._claim(DRAGS)
        start, mouse = self._state.dragged_from, self.mouse
        return None if start is None else (as_pair(start), mouse)

    @property
    def question(self) -> Question | None:
        """What `sim.ask` is showing, with its `text`, `options` and `speaker`; or None."""
        return self._world.resource(Questions).shown

    def describe(self, key: str, does: str) -> None:
        """Say what a key does, for the window's list of keys. It makes no difference to the run.

        `key` may also be "direction", "clicks", "right clicks" or "drags".
        """
        is_key = not (isinstance(key, str) and key in (DIRECTION, CLICKS, RIGHT_CLICKS, DRAGS))
        name = read_key(key) if is_key else key
        self._descriptions[name] = read_words(does, "what a key does")

    def press(self, key: str) -> None:
        """Put a key down, as a player would. It is held until `release`."""
        name = read_key(key)
        self._add_event("presses", name)
        self._state.held = tuple(sorted({*self._state.held, name}))

    def release(self, key: str) -> None:
        """Let a key go."""
        name = read_key(key)
        self._world.command()
        self._state.held = tuple(each for each in self._state.held if each != name)

    def click(self, point: PointLike, *, button: str = "left") -> None:
        """Move the pointer to a point, and click the "left" or the "right" button."""
        at = read_point(point, "a click")
        if not isinstance(button, str) or button not in ("left", "right"):
            raise unknown("button", button, ("left", "right"))
        self._add_event("clicks" if button == "left" else "right_clicks", at)
        move_pointer(self, at, None)

    def drag(self, start: PointLike, end: PointLike) -> None:
        """Drag the pointer with the left button down, and let go."""
        ends = read_point(start, "a drag's start"), read_point(end, "a drag's end")
        self._add_event("drags", ends)
        move_pointer(self, ends[1], None)

    def choose(self, choice: Choice) -> None:
        """Click the button with a label, or answer a question with an option's text or index.

        It may be one that the next tick is the first to draw or ask.
        """
        if isinstance(choice, Integral) and not isinstance(choice, bool):
            choice = whole(choice, "an option's index", most=MOST_OPTIONS - 1)
        elif isinstance(choice, str):
            choice = read_words(choice, "a choice")
        elif not isinstance(choice, ButtonClick):
            problem = "must be a button's label, or an option's text or index"
            raise FootfallError(f"a choice {problem}, not {brief(choice)}")
        self._check_is_on_offer(choice)
        self._add_event("choices", choice)

    def _check_is_on_offer(self, choice: Choice) -> None:
        """That is known only while a question shows that no earlier choice may yet answer."""
        question, state = self.question, self._state
        if question is None or state.now.choices or state.later.choices:
            return
        if option_for(question, choice) is not None or isinstance(choice, ButtonClick):
            return
        if isinstance(choice, int):
            last = len(question.options) - 1
            raise FootfallError(f"{brief(question.text)} has options 0 to {last}, not {choice}")
        labels = [it.words for it in self._world.resource(Marks).drawn if it.kind == "button"]
        if choice not in labels and not is_within_tick(self._world):  # when all have been drawn
            raise unknown("choice", choice, [*question.options, *labels])

    def _claim(self, name: str) -> str:
        self._claims.add(name)
        return name

    def _add_event(self, field: str, value: object) -> None:
        """Add to a field of `InputEvents`, for the next tick to begin."""
        self._world.command()
        when = "later" if is_within_tick(self._world) else "now"
        events = getattr(self._state, when)
        setattr(self._state, when, events._replace(**{field: (*getattr(events, field), value)}))


def claims_of(player: Input) -> set[str]:
    """The keys and buttons that a program has read, which the viewer leaves to it."""
    return player._claims


def descriptions_of(player: Input) -> dict[str, str]:
    """What a program has said that its keys do, in the order of saying."""
    return player._descriptions


def is_within_tick(world: World) -> bool:
    """Whether a tick is running, or has been cut short."""
    return bool(world.is_ticking or world.schedule.has_begun)


def move_pointer(player: Input, at: complex, dragged_from: complex | None) -> None:
    player._state.mouse, player._state.dragged_from = at, dragged_from


def read_key(key: object) -> str:
    if not isinstance(key, str):
        raise FootfallError(f"a key must be a name such as 'space' or 'e', not {brief(key)}")
    if (name := _ALIASES.get(key.lower(), key.lower())) not in KEYS:
        raise unknown("key", key, KEYS)
    return name
