"""A digest of a test's source. When it changes, the test may call the library otherwise.

It holds the test, its parameters, its fixtures, and what those use by name in the files of the
tests. It holds no other test, no comment, no layout, and nothing of the library.
"""

from __future__ import annotations

import ast
import enum
import hashlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pytest

# The tool knows the files of tests by the same words.
TEST_WORDS = re.compile(r"(^|[/_.-])((conf|unit)?tests?|testing|testsuite)([/_.-]|$)", re.I)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
# These say which tests there are, and whether they run.
MARKS = {"parametrize", "skip", "skipif", "xfail", "timeout", "filterwarnings", "flaky"}
OF_MARKS = " marks"
MOST_DATA_BYTES = 10 << 20


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def words_of(node: object, used: set[str]) -> Iterator[str]:
    """Alike in every version of Python, which ast.dump is not. Notes the names that it meets."""
    if isinstance(node, list):
        for each in node:
            yield from words_of(each, used)
    elif isinstance(node, ast.AST):
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield type(node).__name__
            for field, value in ast.iter_fields(node):
                if field not in {"annotation", "returns"}:
                    yield from words_of(value, used)
            yield ")"
    elif node is not None:
        if isinstance(node, str):  # A text may name a fixture or a file.
            used.add(node.rpartition("/")[2])
        yield repr(node)


def is_plain_mark(decorator: ast.expr) -> bool:
    mark = getattr(decorator, "func", decorator)
    owner = getattr(mark, "value", None)
    if not isinstance(mark, ast.Attribute) or "mark" not in ast.unparse(owner or mark):
        return False
    return mark is decorator or mark.attr in MARKS


def is_test(statement: ast.stmt) -> bool:
    return isinstance(statement, DEFINITIONS) and statement.name.lower().startswith("test")


def is_called_by_name(member: ast.stmt) -> bool:
    """Of a class of tests. pytest or Python calls the other members by itself."""
    return isinstance(member, DEFINITIONS) and not re.match("__|set_?up|tear", member.name, re.I)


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
                self.add_import(node)
        self.add(tree.body)

    def define(self, name: str, node: object) -> None:
        used: set[str] = set()
        if text := " ".join(words_of(node, used)):
            self.definitions[name].append((digest_of(text), used))

    def add_import(self, node: ast.Import | ast.ImportFrom) -> None:
        package = getattr(node, "module", None) or ""
        self.imported.add(package)
        for each in node.names:
            self.imported.add(f"{package}.{each.name}".lstrip("."))
            if each.asname:
                self.define(each.asname, each.name)

    def add(self, statements: list[ast.stmt], prefix: str = "") -> None:
        for statement in statements:
            if isinstance(statement, DEFINITIONS):
                self.add_definition(statement, prefix)
                continue
            nodes = list(ast.walk(statement))
            names = [each.name for each in nodes if isinstance(each, DEFINITIONS)]
            names += [e.id for e in nodes if isinstance(e, ast.Name) and type(e.ctx) is ast.Store]
            # One that binds nothing, as when it sets a seed, bears on every test.
            acts = isinstance(statement, (ast.Expr, ast.Assign))
            for name in names or ([""] if acts else []):
                self.define(name, statement)

    def add_definition(self, statement: Any, prefix: str) -> None:
        name = prefix + statement.name
        marks = [each for each in statement.decorator_list if is_plain_mark(each)]
        statement.decorator_list = [each for each in statement.decorator_list if each not in marks]
        self.define(name + OF_MARKS, marks)
        if isinstance(statement, ast.ClassDef) and any(map(is_test, statement.body)):
            members = list(filter(is_called_by_name, statement.body))
            statement.body = [each for each in statement.body if each not in members]
            self.add(members, name + ".")
        for each in {name, name if is_test(statement) else statement.name}:
            self.define(each, statement)


class Sources:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.module = cache(Module)
        self.helpers = cache(self.find_helpers)
        self.data = cache(self.find_data)
        self.closure = cache(self.find_closure)

    def is_of_tests(self, file: Path) -> bool:
        if "site-packages" in file.parts or not file.is_relative_to(self.root):
            return False
        # pytest's root is the folder of the tests themselves, where nothing marks another.
        inner = file.relative_to(self.root).as_posix()
        return bool(TEST_WORDS.search(inner)) or self.root.name in {"test", "tests"}

    def find_helpers(self, file: Path) -> set[Path]:
        """The files of the tests that one imports, and its conftest files."""
        folders = [each for each in file.parents if each.is_relative_to(self.root.parent)]
        files = {
            folder / (name.replace(".", "/") + end)
            for folder in folders
            for name in self.module(file).imported | {"conftest"}
            for end in [".py", "/__init__.py"]
            if name
        }
        return {each for each in files if self.is_of_tests(each) and each.is_file()}

    def find_data(self, folder: Path) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for file in folder.rglob("*.*") if self.is_of_tests(folder / "data") else ():
            if file.suffix not in {".py", ".pyc"} and file.is_file():
                files[file.name].append(file)
        return files

    def find_closure(self, file: Path, name: str) -> set[str]:
        """Digests of the definitions of a name, and of all that they use."""
        digests = set()
        pending = [(file, name), (file, "")]
        met = set(pending)
        while pending:
            place, wanted = pending.pop()
            more = {(each, wanted) for each in self.helpers(place)}
            for digest, used in self.module(place).definitions.get(wanted, ()):
                digests.add(digest)
                more.update((place, each) for each in used if each)
            for data in self.data(place.parent).get(wanted, ()) if "." in wanted else ():
                with data.open("rb") as content:
                    digests.add(hashlib.sha256(content.read(MOST_DATA_BYTES)).hexdigest())
            pending += more - met
            met |= more
        return digests

    def of_function(self, function: Any, is_test: bool = False, part: str = "") -> set[str]:
        while hasattr(function, "__wrapped__"):
            function = function.__wrapped__
        module = sys.modules.get(getattr(function, "__module__", ""))
        file = Path(getattr(module, "__file__", None) or "")
        if not (module and (is_test or self.is_of_tests(file))):
            return set()
        path = getattr(function, "__qualname__", "").partition(".<")[0]
        return self.closure(file, path + part) | self.closure(file, path.partition(".")[0] + part)

    def plain_text(self, value: Any) -> str:
        """Raises TypeError for an object, whose state may be the library's or the machine's."""
        if isinstance(value, enum.Enum):
            return value.name
        if isinstance(value, (str, bytes, int, float, complex, type(None))):
            return repr(value).replace(str(self.root), "")
        if isinstance(value, (list, tuple, dict)):
            items = value.items() if isinstance(value, dict) else value
            return repr([self.plain_text(each) for each in items])
        if type(value).__name__ == "dtype":
            return str(value)
        raise TypeError

    def digest(self, item: pytest.Item) -> str:
        function = getattr(item, "function", None)
        parts = self.of_function(function, True) | self.of_function(getattr(item, "cls", None))
        fixtures = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
        for definitions in fixtures.values():
            parts |= self.of_function(definitions[-1].func)
        examples = getattr(getattr(item, "dtest", None), "examples", ())
        parts.add(repr([each.source for each in examples]))
        try:
            parts.add(self.plain_text(getattr(getattr(item, "callspec", None), "params", {})))
        except (TypeError, RecursionError):  # The code that lists its parameters stands for them.
            parts |= self.of_function(function, True, OF_MARKS)
        return digest_of("\n".join(sorted(parts)))
