"""Deep copies in which closures are bound to the copy of a simulation.

`copy.deepcopy` shares every function. Here, one that closes over something of the original is made
again with that replaced. Its globals, and the other variables that it closes over, stay shared.
"""

import copy
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any

from footfall.components.attributes import attributes_of
from footfall.components.errors import FootfallError

_SIMPLE = frozenset({type(None), bool, int, float, complex, str, bytes})


def deep_copy(value: Any, memo: dict[int, Any], whose: object) -> Any:
    """`copy.deepcopy`, with an error that names the component or system that holds the value."""
    try:
        return value if type(value) in _SIMPLE else copy.deepcopy(value, memo)
    except (TypeError, copy.Error) as error:
        owner = getattr(whose, "__self__", whose)
        name = getattr(owner, "__name__", type(owner).__name__)
        raise FootfallError(f"{name} holds something that cannot be copied: {error}") from None


def empty_containers(function: object) -> dict[int, object]:
    """The empty lists, dicts and sets that a function closes over, by id.

    They are where it will report, so its copies have to go on writing to the same ones.
    """
    found: dict[int, object] = {}
    pending, seen = [function], set()
    while pending:
        if type(value := pending.pop()) in (list, dict, set, deque, defaultdict) and not value:
            found[id(value)] = value
        elif isinstance(value, FunctionType | CellType) and id(value) not in seen:
            seen.add(id(value))
            pending += _references(value)
    return found


def copies_with_closures(
    roots: list[Any],
    memo: dict[int, Any],
    shared: Mapping[int, object],
    owner_of: Callable[[Any], object],
) -> list[Any]:
    """Deep copies of `roots`. `memo` has the copies of the simulation's parts, and of its state.

    `owner_of` gives the world of a handle, or None. What is in `shared` is never searched.
    """
    reached, bound = _find_bound(roots, memo, shared, owner_of)
    cells = {id(it): CellType() for it in bound if isinstance(it, CellType)}
    functions = [it for it in bound if isinstance(it, FunctionType)]
    for old in functions:  # empty at first, since they may refer to each other
        closure = tuple(cells.get(id(cell), cell) for cell in old.__closure__ or ())
        new = memo[id(old)] = FunctionType(old.__code__, old.__globals__, old.__name__, (), closure)
        new.__qualname__, new.__dict__ = old.__qualname__, old.__dict__.copy()
    for method in (it for it in bound if isinstance(it, BuiltinMethodType)):
        memo[id(method)] = getattr(memo[id(method.__self__)], method.__name__)
    copies = [deep_copy(root, memo, root) for root in roots]

    unbound = reached.keys() - map(id, bound)
    memo = {key: reached[key] for key in unbound} | memo
    for old in functions:
        new = memo[id(old)]
        new.__defaults__ = deep_copy(old.__defaults__, memo, old)
        new.__kwdefaults__ = deep_copy(old.__kwdefaults__, memo, old)
        for cell in (it for it in old.__closure__ or () if id(it) in cells):
            cells[id(cell)].cell_contents = deep_copy(cell.cell_contents, memo, old)
    return copies


def refers_to(root: object, targets: Iterable[object], owner_of: Callable[[Any], object]) -> bool:
    """Whether a function or an object leads to any of `targets`."""
    return bool(_find_bound([root], dict.fromkeys(map(id, targets)), {}, owner_of)[1])


def _find_bound(
    roots: list[Any],
    memo: dict[int, Any],
    shared: Mapping[int, object],
    owner_of: Callable[[Any], object],
) -> tuple[dict[int, Any], list[Any]]:
    """All that the roots refer to, by id; and those among it that lead to something in `memo`."""
    reached: dict[int, Any] = {}
    holders: defaultdict[int, list[Any]] = defaultdict(list)
    pending, leads = list(roots), []
    while pending:
        if id(value := pending.pop()) in reached:
            continue
        reached[id(value)] = value
        owner = value.__self__ if isinstance(value, BuiltinMethodType) else owner_of(value)
        if id(value) in memo or (owner is not None and id(owner) in memo):
            leads.append(value)
        elif owner is None and id(value) not in shared:
            for each in (it for it in _references(value) if type(it) not in _SIMPLE):
                holders[id(each)].append(value)
                pending.append(each)
    bound: dict[int, Any] = {}
    while leads:
        if id(value := leads.pop()) not in bound:
            bound[id(value)] = value
            leads += holders[id(value)]
    return reached, list(bound.values())


def _references(value: Any) -> Iterable[Any]:
    """What a value holds. A function's globals, a class and a module count as holding nothing."""
    if isinstance(value, FunctionType):
        return *(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__
    if isinstance(value, CellType):
        with suppress(ValueError):  # the variable has no value yet
            return [value.cell_contents]
    if isinstance(value, MethodType):
        return [value.__self__]
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, dict):
        return *value, *value.values()
    if isinstance(value, list | tuple | set | frozenset | deque):
        return value
    # A copy of something with a finalizer, such as a window, would close the original's.
    is_opaque = isinstance(value, type | ModuleType | CellType) or hasattr(type(value), "__del__")
    return () if is_opaque else attributes_of(value).values()
