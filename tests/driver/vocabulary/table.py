"""What a row of the table of calls is."""

import ast
from enum import Enum, auto

from tests.driver.vocabulary.values import VALUES


class Promise(Enum):
    """What a call must do, besides raising nothing but `FootfallError`."""

    COMMAND = auto()  # if it is rejected, it changes nothing
    QUERY = auto()  # it changes nothing
    READING = auto()  # a query that is never rejected
    GLANCE = auto()  # a query, but `sees` and `loses` may claim a place in a full `Vision`
    REFUSAL = auto()  # it is rejected, and changes nothing
    SEQUENCE = auto()  # several steps, of which the first may stand though the last is rejected


class Call:
    """A line of Python. The names that it reads are drawn, and those that it assigns are kept."""

    def __init__(self, source, promise, weight):
        self.source, self.promise, self.weight = source, promise, weight
        self.code = compile(source, f"<{source}>", "exec")
        nodes = list(ast.walk(ast.parse(source)))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        names.sort(key=lambda node: node.col_offset)
        read = dict.fromkeys(node.id for node in names if isinstance(node.ctx, ast.Load))
        self.arguments = [name for name in read if name.rstrip("0123456789") in VALUES]
        self.results = [node.id for node in names if isinstance(node.ctx, ast.Store)]
        self.is_esper = "esper" in read
        self.members = [  # such as ("agent", "position"), or ("agent", "position=") to assign
            (node.value.id, node.attr + "=" * isinstance(node.ctx, ast.Store))
            for node in nodes
            if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name)
        ]


def rows(promise, weight, *sources):
    return [Call(source, promise, weight) for source in sources]


def attributes(receiver, names):
    return [f"{receiver}.{name}" for name in names.split()]
