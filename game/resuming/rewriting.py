"""Compiles the resumable form of an `async def` function."""

import ast
import copy
import inspect
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType, FunctionType
from typing import Any

from footfall.game.resuming import syntax
from footfall.game.resuming.guards import guarded
from footfall.game.resuming.lowering import Lowering
from footfall.game.resuming.source import compiled_as, definition_of
from footfall.game.resuming.syntax import FRAME, NO_LINE, ResumePoint, template

_MARK = "variables of a script"  # begins the last constant of the code within a rewritten function
_LOOKUPS = ast.Name, ast.Attribute, ast.Subscript, ast.Constant, ast.Load


@dataclass(frozen=True, eq=False)
class Rewritten:
    """A function that takes no arguments, but its variables from the `CallFrame` in its closure."""

    code: CodeType
    parameters: tuple[str, ...]
    plain: frozenset[str]  # its own variables, but for ...
    captured: tuple[str, ...]  # ... those that inner functions share, whose cells the frame holds
    points: list[ResumePoint]
    labels: dict[str, str]  # what each temporary holds, for messages
    lookups: dict[str, CodeType]  # temporaries that were read from outside, such as `LOG[name]`

    @cached_property
    def kept_at(self) -> list[tuple[list[str], list[str]]]:
        """By point: the plain variables to save there, and the lookups among them."""
        named = sorted(self.plain - self.labels.keys())
        in_use = [[], *(sorted(each.temporaries & self.plain) for each in self.points)]
        return [([*named, *its], [it for it in its if it in self.lookups]) for its in in_use]


@dataclass(frozen=True)
class NotRewritten:
    """Why a function cannot be resumed, and the way out. It still runs as it is."""

    problem: str


def rewritten(code: CodeType) -> Rewritten | NotRewritten:
    return _rewritten(code, code.co_filename)  # which equal code need not share


def rewrite_ahead(function: FunctionType) -> None:
    """Rewrite a script, and the `async def` globals that it leads to, so that no tick has to."""
    pending, seen = [function], {function}
    while pending:
        rewritten((each := pending.pop()).__code__)
        for named in map(each.__globals__.get, each.__code__.co_names):
            if (
                type(named) is FunctionType
                and inspect.iscoroutinefunction(named)
                and named not in seen
            ):
                seen.add(named)
                pending.append(named)


def script_variables_of(code: CodeType) -> tuple[str, ...] | None:
    """Those of a function's free variables that are a script's; None if no script made it."""
    last = code.co_consts[-1] if code.co_consts else None
    return last[1:] if type(last) is tuple and last[:1] == (_MARK,) else None


@lru_cache(1024)
def _rewritten(code: CodeType, file: str) -> Rewritten | NotRewritten:
    if (definition := definition_of(code)) is None:
        return NotRewritten(
            "its source is not to be found, or has been edited since it was read; "
            "define it in a file or a notebook, and start the program again after an edit"
        )
    lowering, parameters = Lowering(), _parameters_of(code)
    node = copy.deepcopy(definition.node)
    statements = (
        _Normaliser(definition.class_name, parameters).visit(ast.Module(node.body, [])).body
    )
    body = lowering.block(statements)
    if left := next(filter(syntax.is_awaiting, syntax.walk_frame(*body)), None):
        return NotRewritten(
            f"the `await` on line {getattr(left, 'lineno', node.lineno)} stands where it cannot "
            "be resumed; give it a statement of its own, outside any `try` with `except*`"
        )
    body = guarded(body, lowering)
    names = syntax.names_bound_in(*body) | set(parameters)
    captured = sorted(names & syntax.names_captured_in(*body))
    node.body = [*_preamble(captured, sorted(names - set(captured))), *body]
    node.args, node.returns = ast.arguments([], [], None, [], [], None, []), None
    inherited = set(script_variables_of(code) or ())
    new = compiled_as(
        code, definition._replace(node=node, imports=()), [FRAME, *captured, *code.co_freevars]
    )
    held = lowering.temporaries
    return Rewritten(
        _with_marks(new, set(code.co_freevars) - inherited),
        parameters,
        frozenset(names - set(captured)),
        tuple(captured),
        lowering.points,
        {name: _label(each) for name, each in held.items()},
        _lookups(held, names | inherited),
    )


def _parameters_of(code: CodeType) -> tuple[str, ...]:
    count = sum(bool(code.co_flags & it) for it in (inspect.CO_VARARGS, inspect.CO_VARKEYWORDS))
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + count]


def _preamble(captured: list[str], plain: list[str]) -> list[ast.stmt]:
    """The statements that give a call its variables."""
    statements: list[ast.stmt] = [ast.copy_location(ast.Nonlocal([FRAME, *captured]), NO_LINE)]
    for name in plain:
        text = f"if {name!r} in FRAME.variables:\n NAME = FRAME.variables.pop({name!r})"
        statements += template(text, NO_LINE, NAME=name)
    return statements


def _with_marks(code: CodeType, outside: set[str]) -> CodeType:
    """Note in each inner function's code which of its free variables are not from `outside`."""

    def mark(inner: Any) -> Any:
        if not isinstance(inner, CodeType):
            return inner
        inner = _with_marks(inner, outside & set(inner.co_freevars))
        own = (name for name in inner.co_freevars if name not in outside)
        return inner.replace(co_consts=(*inner.co_consts, (_MARK, *own)))

    return code.replace(co_consts=(*map(mark, code.co_consts),))


def _label(holds: ast.AST) -> str:
    if isinstance(holds, ast.expr):
        return ast.unparse(holds)
    return f"what the `try` near line {getattr(holds, 'lineno', 0)} is raising or returning"


def _lookups(temporaries: dict[str, Any], own: set[str]) -> dict[str, CodeType]:
    """Code for those temporaries that only look something up, beginning outside the script."""
    found = {}
    for name, node in temporaries.items():
        if all(isinstance(each, _LOOKUPS) for each in ast.walk(node)):
            root = next((it.id for it in syntax.walk_frame(node) if isinstance(it, ast.Name)), None)
            if root is not None and root not in own:
                found[name] = compile(ast.Expression(node), "<lookup>", "eval")
    return found


class _Normaliser(ast.NodeTransformer):
    """Spells out what depends on a function's place, and drops its variables' annotations."""

    def __init__(self, class_name: str, parameters: tuple[str, ...]) -> None:
        self._prefix, self._self = f"_{class_name.lstrip('_')}" * bool(class_name), parameters[:1]

    def visit(self, node: Any) -> Any:
        if isinstance(node, (*syntax.DEFINITIONS, ast.Lambda)):
            return node
        match self.generic_visit(node):
            case ast.Name(id=name) if name.startswith("__") and not name.endswith("__"):
                node.id = self._prefix + name
            case ast.Call(ast.Name("super"), [], []) if self._prefix and self._self:
                return syntax.expression("super(__class__, SELF)", node, SELF=self._self[0])
            case ast.AnnAssign(target=target, value=value):  # which a `nonlocal` may not have
                text = "TARGET = VALUE" if value else "pass"
                return template(text, node, TARGET=target, VALUE=value)
        return node
