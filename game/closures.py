"""Deep copies in which closures are bound to the copy of a simulation.

`copy.deepcopy` shares every function. Here, one that closes over something of the original is made
again with that replaced. So is one that closes over a variable of its own plugin. Globals,
and the variables that a plugin found outside itself, stay shared.
"""

import copy
from collections import ChainMap, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any

from footfall.components.attributes import attributes_of
from footfall.components.errors import FootfallError

_MUTABLE = CellType, list, dict, set, deque
_CODE = FunctionType, CellType, partial, MethodType, BuiltinMethodType
_SIMPLE = frozenset({type(None), bool, int, float, complex, str, bytes})


def deep_copy(value: Any, memo: dict[int, Any], whose: object) -> Any:
    """`copy.deepcopy`, with an error that names the component or system that holds the value."""
    try:
        return value if type(value) in _SIMPLE else copy.deepcopy(value, memo)
    except (TypeError, copy.Error) as error:
        owner = getattr(whose, "__self__", whose)
        name = getattr(owner, "__name__", type(owner).__name__)
        raise FootfallError(f"{name} holds something that cannot be copied: {error}") from None


def variables_of(*functions: object) -> dict[int, Any]:
    """The variables, lists, dicts and sets that functions close over, at any remove, by id."""
    pending = [*functions, *(it for each in functions for it in _local_methods(each).values())]
    seen: dict[int, Any] = {}
    while pending:
        if isinstance(value := pending.pop(), _CODE) and id(value) not in seen:
            pending += _references(value)
        seen[id(value)] = value
    return {key: it for key, it in seen.items() if isinstance(it, _MUTABLE)}


def outside_state_of(function: object) -> dict[int, object]:
    """What a function finds outside itself, and its copies have to go on sharing, by id.

    That is its variables, and the containers of plain values or nothing, in which it may report.
    """
    found = variables_of(function).items()
    firsts = ((key, it, next(iter(_references(it)), None)) for key, it in found)
    return {key: it for key, it, first in firsts if type(it) is CellType or type(first) in _SIMPLE}


def copies_with_closures(
    roots: list[Any],
    memo: dict[int, Any],
    shared: Mapping[int, object],
    own: Container[int],
    owner_of: Callable[[Any], object],
) -> list[Any]:
    """Deep copies of `roots`. `memo` has the copies of the simulation's parts, and of its state.

    A container in `shared` is never copied; whatever else is in `own` always is. `owner_of` gives
    the world of a handle, or None.
    """
    given, (reached, bound) = set(memo), _find_bound(roots, memo, shared, own, owner_of)
    cells = {id(it): CellType() for it in bound if isinstance(it, CellType)}
    functions = [it for it in bound if isinstance(it, FunctionType)]
    for old in functions:  # empty at first, since they may refer to each other
        closure = tuple(cells.get(id(cell), cell) for cell in old.__closure__ or ())
        memo[id(old)] = FunctionType(old.__code__, old.__globals__, old.__name__, (), closure)
    for it in bound:
        if isinstance(it, BuiltinMethodType):
            memo[id(it)] = getattr(deep_copy(it.__self__, memo, it), it.__name__)
        elif isinstance(it, MethodType) and it.__func__ in functions:
            memo[id(it)] = MethodType(memo[id(it.__func__)], deep_copy(it.__self__, memo, it))
    memo |= {
        key: shared[key] for key in shared.keys() & reached.keys() - memo.keys() - cells.keys()
    }
    copies = [deep_copy(root, memo, root) for root in roots]

    memo = {key: reached[key] for key in reached.keys() - map(id, bound)} | memo
    for old in functions:
        for name in ("__qualname__", "__defaults__", "__kwdefaults__", "__dict__"):
            setattr(memo[id(old)], name, deep_copy(getattr(old, name), memo, old))
        for cell in (it for it in old.__closure__ or () if id(it) in cells):
            cells[id(cell)].cell_contents = deep_copy(cell.cell_contents, memo, old)
    for each in bound:  # an object of a class that was defined in a plugin gets a subclass
        methods = {
            name: memo[id(it)] for name, it in _local_methods(each).items() if it in functions
        }
        if methods and id(each) in memo and id(each) not in given:
            own_names = {"__slots__": (), "__qualname__": type(each).__qualname__}
            subclass = type(type(each).__name__, (type(each),), methods | own_names)
            object.__setattr__(memo[id(each)], "__class__", subclass)
    return copies


def refers_to(root: object, targets: Iterable[object], owner_of: Callable[[Any], object]) -> bool:
    """Whether a function or an object leads to any of `targets`."""
    return bool(_find_bound([root], dict.fromkeys(map(id, targets)), {}, (), owner_of)[1])


def _find_bound(
    roots: list[Any],
    memo: dict[int, Any],
    shared: Mapping[int, object],
    own: Container[int],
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
        owner = owner_of(value)
        if id(value) in memo or (owner is not None and id(owner) in memo):
            leads.append(value)
        elif owner is None and (id(value) not in shared or type(value) is CellType):
            leads += [value] * (id(value) in own and id(value) not in shared)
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
        return (
            *(value.__closure__ or ()),
            *(value.__defaults__ or ()),
            *(value.__kwdefaults__ or {}).values(),
            *vars(value).values(),
        )
    if isinstance(value, CellType):
        with suppress(ValueError):  # the variable has no value yet
            return [value.cell_contents]
    if isinstance(value, MethodType | BuiltinMethodType):
        return value.__self__, *[getattr(value, "__func__", None)] * (
            "<locals>" in value.__qualname__
        )
    if isinstance(value, partial):
        return value.func, *value.args, *value.keywords.values()
    if isinstance(value, dict):
        return chain(value.values(), value)
    if isinstance(value, list | tuple | set | frozenset | deque):
        return value
    # A copy of something with a finalizer, such as a window, would close the original's.
    is_opaque = isinstance(value, type | ModuleType | CellType) or hasattr(type(value), "__del__")
    return () if is_opaque else (attributes_of(value) | _local_methods(value)).values()


def _local_methods(value: object) -> dict[str, FunctionType]:
    """An object's methods that close over something, since its class was made in a function."""
    bases = [base for base in type(value).__mro__ if "<locals>" in base.__qualname__]
    members = ChainMap(*(dict(vars(base)) for base in bases))
    return {
        name: each
        for name, each in members.items()
        if isinstance(each, FunctionType) and each.__closure__
    }
