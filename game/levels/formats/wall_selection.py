"""Which things in a map are walls. Games share no convention, so the user may have to say."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.game.levels.map_details import matches

TILE_SHAPES = "tile-shapes"  # selects every tile that has collision shapes
_OBVIOUS = re.compile(
    r"walls?|collisions?|collides?|colliders?|collidable|obstacles?|block(ing|ed|ers?)|solids?"
)
_NEGATIONS = {"no", "non", "not"}
_SHADOW = re.compile(r"shadows?|shades?|shading")
_DECORATION = re.compile(r"deco|decors?|decorations?|decorative|decals?|ornaments?")
_JOINERS = {"and", "with"}
_SAYS_SOLID = re.compile(rf"(is|has|can)?({_OBVIOUS.pattern})")  # as the whole of a normal name
_SAYS_OPEN = re.compile(r"(is)?(walkable|passable)")
_PASSABLE = {"floor", "ladder", "ladders", "grass", "path", "road", "door", "doors", "empty"}
_YES, _NO = ("true", "1", "yes"), ("false", "0", "no")
_MAX_LISTED = 30


class NoObviousWallsError(FootfallError):
    """No walls were found by default, so the user has to choose them."""


@dataclass(frozen=True)
class Labels:
    """All that a selector can go by, for one thing in a map."""

    layers: tuple[str, ...]  # the groups that it is in, and last its own layer
    kind: str = ""  # its class, or the name of its IntGrid value
    properties: Mapping[str, Any] = field(default_factory=dict)
    value: int | None = None  # in an IntGrid
    has_shapes: bool = False
    is_doubtful: bool = False  # an obvious layer name is not enough to make it a wall
    classes: tuple[str, ...] = ()  # of its layer and groups, or its IntGrid value's group
    tags: tuple[str, ...] = ()  # these never make it an obvious wall: a torch may be tagged `wall`
    is_item: bool = False  # its `cost` is a price
    is_fallback: bool = False  # it is only for selectors that match nothing else, so ask last

    @property
    def by_normal_name(self) -> dict[str, Any]:
        return {normal_name(name): value for name, value in self.properties.items()}

    @property
    def wall_options(self) -> tuple[bool, bool]:
        """Whether, as a wall, it can be seen through, and heard through."""
        values = self.by_normal_name
        return is_true(values.get("seethrough", False)), is_true(values.get("hearthrough", False))

    def wall_merge_key(self) -> object:
        """A key that is the same for walls that can be merged."""
        return self.wall_options, self.wall_reason()

    def names(self) -> Iterator[str]:
        """The selectors that pick it."""
        yield from self.layers
        if len(self.layers) > 1:
            yield "/".join(self.layers)
        if self.kind:
            yield self.kind
        yield from (*self.classes, *self.tags)
        for name, value in self.properties.items():
            if is_true(value):
                yield name
            yield f"{name}={value}"
        if self.value is not None:
            yield from (str(self.value), f"{self.layers[-1]}={self.value}")
        if self.has_shapes:
            yield TILE_SHAPES

    def wall_reason(self) -> str | None:
        """The name that makes it an obvious wall, if any. The last stated property beats a name."""
        stated = {name: str(value).lower() for name, value in self.properties.items()}
        verdicts = [it for it in map(says_solid, stated, stated.values()) if it is not None]
        if verdicts and not verdicts[-1]:
            return None
        flags = [name for name, value in stated.items() if value in _YES and names_a_wall(name)]
        if self.layers and _names_no_collision(self.layers[-1]):
            return next(iter(flags), None)
        inward = [*(() if self.is_doubtful else self.layers), *self.classes, self.kind]
        # The decorations in a group of walls are no walls, but the walls among decorations are.
        cut = max((n + 1 for n, name in enumerate(inward) if _names_no_wall(name)), default=0)
        names = [*filter(names_a_wall, inward[cut:]), *flags]
        return next(iter(names), TILE_SHAPES if self.has_shapes else None)


def says_solid(name: str, value: object) -> bool | None:
    """Whether a property says solid or open. None if it is about neither, as `wall_jump` is."""
    value = str(value).lower()
    if _SAYS_SOLID.fullmatch(normal_name(name)) and value in _YES + _NO:
        return value in _YES
    return False if value in _YES and _SAYS_OPEN.fullmatch(normal_name(name)) else None


def normal_name(name: str) -> str:
    """A name without case or separators, so that `See_Through` and `seeThrough` are the same."""
    return re.sub(r"[ _-]", "", name).casefold()


def words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def names_a_wall(name: str) -> bool:
    return any(map(_OBVIOUS.fullmatch, words_in(name))) and not _names_no_wall(name)


def names_open_ground(name: str) -> bool:
    return not _PASSABLE.isdisjoint(words_in(name))


def _names_no_wall(name: str) -> bool:
    """Whether it says that things are no walls, as `Wall decor` and `No collision` do."""
    return _names_no_collision(name) or _names_only(name, _DECORATION)


def _names_no_collision(name: str) -> bool:
    words = words_in(name)
    is_negated = any(map(_OBVIOUS.fullmatch, words)) and not _NEGATIONS.isdisjoint(words)
    return is_negated or _names_only(name, _SHADOW)


def _names_only(name: str, what: re.Pattern[str]) -> bool:
    """Whether a name means `what` and no walls, unlike `Walls and decor` and `Decor collision`."""
    words = words_in(re.sub(r"[&+]", " and ", name))
    obvious = list(filter(_OBVIOUS.fullmatch, words))
    has_more = any("wall" not in word or not _JOINERS.isdisjoint(words) for word in obvious)
    return any(map(what.fullmatch, words)) and not has_more


def is_true(value: object) -> bool:
    return str(value).lower() not in ("false", "0", "0.0", "", "no", "none", "[]", "{}")


class WallSelector:
    """Answers "is this a wall?", and remembers enough to explain itself afterwards."""

    def __init__(self, walls: str | int | Sequence[str | int] | None) -> None:
        listed = walls if isinstance(walls, Sequence) and not isinstance(walls, str) else [walls]
        if walls is not None and not all(isinstance(it, str | int | np.integer) for it in listed):
            raise FootfallError(
                f"walls= takes a list of names, globs or numbers, not {brief(walls)}"
            )
        self.selectors = None if walls is None else [str(each) for each in listed]
        self.used: dict[str, None] = {}  # the selectors or obvious names that picked something
        self._candidates: dict[str, None] = {}
        self._matched: set[str] = set()  # those of `used` that need no fallback

    def selects(self, labels: Labels) -> bool:
        """Whether a thing is a wall, by the user's selectors or else by its obvious names."""
        names = list(labels.names())
        self._candidates.update(dict.fromkeys(name for name in names if "=" not in name))
        if self.selectors is None:
            picked = [name] if (name := labels.wall_reason()) else []
        else:
            picked = [it for it in self.selectors if any(matches(it, name) for name in names)]
            if labels.is_fallback:
                picked = [it for it in picked if it not in self._matched]
            else:
                self._matched.update(picked)
        self.used.update(dict.fromkeys(picked))
        return bool(picked)

    def needs_fallback(self, found_walls: bool) -> bool:
        """Whether a selector, or the default, has found nothing but what is mostly art."""
        if self.selectors is None:
            return not found_walls
        return not self._matched.issuperset(self.selectors)

    def check(self, found_walls: bool) -> None:
        """Raise if a selector matched nothing, or if nothing was asked for and nothing found."""
        if unmatched := [each for each in self.selectors or () if each not in self.used]:
            raise FootfallError(f"nothing matches walls={unmatched[0]!r}; {self.choices()}")
        if self.selectors is None and not found_walls:
            raise NoObviousWallsError(f"no walls are obvious; {self.choices()}")

    def choices(self) -> str:
        """Advice for an error's message: the selectors that this map offers."""
        names = [repr(name) for name in self._candidates]
        listed = ", ".join(names[:_MAX_LISTED]) + (", ..." if len(names) > _MAX_LISTED else "")
        choice = f"choose with walls= (--walls) from {listed}" if names else "it has no layers"
        return f"{choice}; for none, give walls=[] (--walls none)"
