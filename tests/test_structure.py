"""Rules of the source's structure that `lint-imports` cannot state."""

import ast
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
TREES = {
    path.relative_to(ROOT): ast.parse(path.read_text("utf-8"))
    for folder in ("components", "systems", "game", "scenarios")
    for path in (ROOT / folder).rglob("*.py")
}
OF_NAMED_TUPLES = {"_asdict", "_fields", "_make", "_replace"}


def is_private(name):
    return name.startswith("_") and not name.startswith("__") and name not in OF_NAMED_TUPLES


def is_own(node):
    return isinstance(node.value, ast.Name) and node.value.id in ("self", "cls")


def private_members_of(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and is_own(node):
            yield node.attr
        elif isinstance(node, ast.ClassDef):
            targets = [
                getattr(each, "targets", [getattr(each, "target", None)]) for each in node.body
            ]
            yield from (it.id for each in targets for it in each if isinstance(it, ast.Name))


def test_no_module_uses_another_packages_private_members():
    homes, trespasses = defaultdict(set), []
    for path, tree in TREES.items():
        for name in filter(is_private, private_members_of(tree)):
            homes[name].add(path.parent)
    for path, tree in TREES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and node.attr in homes and not is_own(node):
                if path.parent not in homes[node.attr]:
                    trespasses.append(f"{path}:{node.lineno} {node.attr}")
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("footfall"):
                trespasses += [f"{path} {it.name}" for it in node.names if is_private(it.name)]
    assert trespasses == []


def test_no_class_name_means_two_things():
    classes = (node for tree in TREES.values() for node in tree.body)
    names = Counter(node.name for node in classes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_import_contract_has_an_exception():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]
    exceptions = {"ignore_imports", "ignored_imports", "allow_indirect_imports"}
    assert [each["name"] for each in contracts["contracts"] if exceptions & each.keys()] == []
