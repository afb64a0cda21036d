"""A digest of a test's source. When it changes, the test may call the library otherwise.

It holds the test, its parameters, its fixtures, and what those use by name in the files of the
tests. It holds no other test, no comment and no layout.
"""

from __future__ import annotations

import ast
import enum
import hashlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

# The tool knows the files of tests by the same words.
TEST_WORDS = re.compile(
    r"(^|[/_.-])((conf|unit)?tests?|testing|testsuite)([/_.-]|$)", re.IGNORECASE
)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def words_of(node: object, used: set[str]) -> Iterator[str]:
    """Alike in every version of Python, which ast.dump is not. Notes the names that it meets."""
    if isinstance(node, list):
        for each in node:
            yield from words_of(each, used)
    elif not isinstance(node, ast.AST):
        yield from [] if node is None else [repr(node)]
    elif not is_remark(node):
        used.update(getattr(node, key) for key in ["id", "attr", "arg"] if hasattr(node, key))
        yield type(node).__name__
        for _, value in ast.iter_fields(node):
            yield from words_of(value, used)
        yield ")"


def is_remark(node: ast.AST) -> bool:
    """A docstring, or a mark: a new parameter leaves the tests of the old ones as they were."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    owner = getattr(getattr(node, "func", node), "value", None)
    return isinstance(owner, ast.Attribute) and owner.attr == "mark"


def names_bound_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, DEFINITIONS):
        return [statement.name]
    return [
        each.name if isinstance(each, DEFINITIONS) else each.id
        for each in ast.walk(statement)
        if isinstance(each, DEFINITIONS)
        or (isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
    ]


class Module:
    def __init__(self, file: Path) -> None:
        self.definitions: dict[str, list[tuple[str, set[str]]]] = defaultdict(list)
        self.imported: set[str] = set()
        try:
            tree = ast.parse(file.read_bytes())
        except (OSError, SyntaxError, ValueError):
            return
        for node in ast.walk(tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                paths = [getattr(node, "module", None) or "", *(each.name for each in node.names)]
                self.imported.update(path.rpartition(".")[2] for path in paths)
        self.add(tree.body)

    def add(self, statements: list[ast.stmt], prefix: str = "") -> None:
        for statement in statements:
            if isinstance(statement, ast.ClassDef):
                tests = [each for each in statement.body if is_test(each)]
                statement.body = [each for each in statement.body if each not in tests]
                self.add(tests, f"{prefix}{statement.name}.")
            used: set[str] = set()
            text = " ".join(words_of(statement, used))
            # A statement that binds nothing, as one that sets a seed, bears on every test.
            is_plain = isinstance(statement, (ast.Import, ast.ImportFrom, ast.If))
            for name in names_bound_by(statement) or ([] if is_plain else [""]):
                self.definitions[prefix + name].append((text, used))


def is_test(statement: ast.stmt) -> bool:
    return isinstance(statement, DEFINITIONS) and statement.name.lower().startswith("test")


class Sources:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.modules: dict[Path, Module] = {}
        self.helpers: dict[str, set[Path]] = defaultdict(set)
        self.seen: set[str] = set()
        self.closures: dict[tuple[Path, str], set[str]] = {}

    def is_of_tests(self, file: Path) -> bool:
        # pytest's root is the folder of the tests themselves, where nothing marks another.
        if "site-packages" in file.parts or not file.is_relative_to(self.root):
            return False
        inner = file.relative_to(self.root).as_posix()
        return bool(TEST_WORDS.search(inner)) or self.root.name in {"test", "tests"}

    def find_helpers(self) -> None:
        if len(sys.modules) == len(self.seen):
            return
        for name, module in list(sys.modules.items()):
            if name not in self.seen:
                file = getattr(module, "__dict__", {}).get("__file__")
                if isinstance(file, str) and self.is_of_tests(Path(file)):
                    self.helpers[name.rpartition(".")[2]].add(Path(file))
        self.seen = set(sys.modules)

    def closure(self, file: Path, name: str) -> set[str]:
        """The definitions of a name, and all that they use."""
        if (file, name) in self.closures:
            return self.closures[file, name]
        self.find_helpers()
        texts = self.closures[file, name] = set()
        pending = [(file, name), (file, "")]
        met = set(pending)
        while pending:
            place, wanted = pending.pop()
            if place not in self.modules:
                self.modules[place] = Module(place)
            module = self.modules[place]
            others = {each for name in module.imported for each in self.helpers.get(name, ())}
            more = {(each, wanted) for each in others}
            for text, used in module.definitions.get(wanted, ()):
                texts.add(hashlib.sha256(text.encode(errors="replace")).hexdigest())
                more.update((place, each) for each in used)
            pending += more - met
            met |= more
        return texts - {hashlib.sha256(b"").hexdigest()}

    def of_function(self, function: Any, is_test: bool = False) -> set[str]:
        while hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        module = sys.modules.get(getattr(function, "__module__", ""))
        file = Path(getattr(module, "__file__", None) or "")
        if not (is_test or self.is_of_tests(file)):
            return set()
        path = getattr(function, "__qualname__", "").partition(".<")[0]
        return self.closure(file, path) | self.closure(file, path.partition(".")[0])

    def of_value(self, value: Any, depth: int = 0) -> str:
        if isinstance(value, (str, bytes, int, float, complex, enum.Enum, type(None))):
            return repr(value)
        if depth > 4:
            return ""
        if isinstance(value, dict):
            value = list(value.items())
        if isinstance(value, (list, tuple, set, frozenset)):
            parts = [self.of_value(each, depth + 1) for each in value]
            return repr(parts if isinstance(value, (list, tuple)) else sorted(parts))
        if hasattr(value, "__qualname__"):
            return repr([value.__qualname__, *sorted(self.of_function(value))])
        if hasattr(value, "shape") and hasattr(value, "dtype"):
            return f"{value.shape} {value.dtype}"
        if hasattr(value, "__dict__"):
            return type(value).__name__ + self.of_value(vars(value), depth + 1)
        return re.sub("0x[0-9a-f]+", "", repr(value))

    def digest(self, item: pytest.Item) -> str:
        parts = self.of_function(getattr(item, "function", None), is_test=True)
        parts |= self.of_function(getattr(item, "cls", None))
        fixtures = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
        for definitions in fixtures.values():
            parts |= self.of_function(definitions[-1].func)
        parameters = getattr(getattr(item, "callspec", None), "params", {})
        try:
            parts.add(self.of_value(parameters))
        except Exception:  # A parameter's own code raised it, and must not fail the test.
            parts.add(repr(sorted(parameters)))
        return hashlib.sha256("\n".join(sorted(parts)).encode(errors="replace")).hexdigest()[:16]
