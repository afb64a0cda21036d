"""Connects Paceline to pytest. Under plain pytest, it touches no GPU until a test measures."""

from __future__ import annotations

import os
import re
import reprlib
import zlib
from collections.abc import Generator, Iterator

import pluggy
import pytest

from paceline import _core, _run
from paceline._core import Ending

MOST_WORDS = 64


def pytest_configure(config: pytest.Config) -> None:
    is_gated = bool(os.environ.get("PACELINE_OUTPUT"))
    if is_gated and config.getoption("dist", "no") != "no":
        raise pytest.UsageError("Paceline times one test at a time. Add -n0 to pytest's arguments.")
    config.pluginmanager.register(Tests(is_gated))
    if is_gated:
        config.pluginmanager.register(Gate())


def storable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def name_of(node: pytest.Item | pytest.CollectReport) -> str:
    return " ".join(storable(node.nodeid).splitlines())


class Printer(reprlib.Repr):
    """It sorts sets, survives a broken __repr__, and notes the state of objects that have none."""

    def __init__(self) -> None:
        super().__init__()
        for limit in ["tuple", "list", "array", "dict", "set", "frozenset", "deque"]:
            setattr(self, "max" + limit, 1000)
        self.maxstring = self.maxlong = self.maxother = 1000
        self.state: list[str] = []

    def repr_instance(self, x: object, level: int) -> str:
        if type(x).__repr__ is object.__repr__ and level > 0:
            slots = (name for each in type(x).__mro__ for name in getattr(each, "__slots__", ()))
            for name in sorted({*getattr(x, "__dict__", ()), *slots})[:MOST_WORDS]:
                text = re.sub("0x[0-9a-f]+", "", self.repr1(getattr(x, name, None), level - 1))
                self.state.append(f"{zlib.crc32(storable(text).encode()):x}")
        return super().repr_instance(x, level)


def parameter_of(item: pytest.Item) -> tuple[str, str]:
    """Its text, and a word for each attribute that the text leaves out."""
    printer = Printer()
    values = item.callspec.params if hasattr(item, "callspec") else {}
    text = storable(", ".join(map(printer.repr, values.values())))
    return text, " ".join(printer.state[:MOST_WORDS])


def reason_for(report: pytest.TestReport | pytest.CollectReport) -> str:
    if hasattr(report, "wasxfail"):
        return storable(f"it is expected to fail. {report.wasxfail}").strip()
    if isinstance(report.longrepr, tuple):
        return storable(report.longrepr[2].removeprefix("Skipped: "))
    return storable(str(getattr(report.longrepr, "reprcrash", None) or report.longrepr))


class Tests:
    """Tells the sampler of each test and how it ended, and prints the times."""

    def __init__(self, is_gated: bool) -> None:
        self.is_gated = is_gated
        self.ending = Ending.passed
        self.reason = ""
        self.skipped_part = ""
        self.parameters: dict[pytest.Item, tuple[str, str]] = {}
        self.lines: list[str] = []

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self.is_gated:  # Now, before a test can change one. Printing may be slow.
            self.parameters = {item: parameter_of(item) for item in session.items}

    # Wrappers of the old style, since every pytest on the machine loads this file.
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        self.ending, self.reason, self.skipped_part = Ending.passed, "", ""
        _run.lines = []
        _core.begin_test(name_of(item))
        parameter, state = self.parameters.get(item, ("", ""))
        _core.name_cases(name_of(item), parameter, "", state)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, pluggy.Result[pytest.TestReport], None]:
        report = (yield).get_result()
        if report.when == "teardown" and _run.lines is not None:
            self.note(report)
            if self.skipped_part and not _run.lines and self.ending == Ending.passed:
                self.ending, self.reason = Ending.skipped, self.skipped_part
            report.user_properties += [("paceline", line) for line in _run.lines]
            _run.lines = None
            if fault := _core.end_test(self.ending, self.reason):
                report.outcome, report.longrepr = "failed", fault

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.note(report)
        self.lines += [str(value) for name, value in report.user_properties if name == "paceline"]

    def note(self, report: pytest.TestReport) -> None:
        ending = Ending.__members__.get(report.outcome, Ending.failed)  # Plugins add outcomes.
        if ending == Ending.skipped and hasattr(report, "context"):  # Of a subtest alone.
            self.skipped_part = reason_for(report)
        elif ending.value > self.ending.value:
            self.ending, self.reason = ending, reason_for(report)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self.lines:
            terminalreporter.section("paceline")
        for line in self.lines:
            terminalreporter.line(line)


class Gate:
    """Runs the tests that the tool asked for, as far as the GPU allows."""

    def __init__(self) -> None:
        self.unread_files: dict[str, pytest.CollectReport] = {}
        self.has_skipped_file = False
        self.may_run = True

    def pytest_sessionstart(self) -> None:
        _run.begin([])  # Importing a test may load kernels, and CUPTI must see that.

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.unread_files[name_of(report)] = report
        self.has_skipped_file |= report.skipped

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if (wanted := _core.select_tests([*self.unread_files, *map(name_of, items)])) is not None:
            names = set(wanted)
            for file in self.unread_files.keys() - names:
                del self.unread_files[file]
            items[:] = [item for item in items if name_of(item) in names]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.may_run = not _run.begin([*self.unread_files, *map(name_of, session.items)])
        for name, report in self.unread_files.items() if self.may_run else ():
            _core.begin_test(name)
            _core.end_test(Ending[report.outcome], reason_for(report))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self) -> bool | None:
        return None if self.may_run else True

    def pytest_runtest_logfinish(self) -> None:
        self.may_run = not _core.needs_fresh_process()

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.has_skipped_file and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
