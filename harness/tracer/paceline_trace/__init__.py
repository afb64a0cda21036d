"""Tells Paceline's tracer which pytest test runs, and the tool how each one ended.

The tool carries this package, and puts it in front of a traced command. So it needs no install.
"""

from __future__ import annotations

import contextlib
import gc
import itertools
import json
import mmap
import os
import posix
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from ._allocators import Peak
from ._pool_uses import pool_uses, taken_bytes
from ._sources import Sources

CURSOR = "PACELINE_TRACE_CURSOR"
# A later run must not replace what the project's own run has written by these options.
REPORTS = ["xmlpath", "htmlpath", "report_log", "json_report", "allure_report_dir", "cov_source"]
FRAMEWORKS = ["cupy", "jax", "torch", "triton"]


def storable(text: str) -> str:
    return " ".join(text.encode(errors="backslashreplace").decode().splitlines())


def software() -> str:
    loaded = {name: sys.modules[name] for name in FRAMEWORKS if name in sys.modules}
    return ", ".join(f"{name} {getattr(each, '__version__', '?')}" for name, each in loaded.items())


class Log:
    """Shares the running test's number with the tracers of this process and its children."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / f"{os.getpid()}-{os.urandom(4).hex()}.tests"
        self.cursor: memoryview | None = None
        # Tests replace open and the functions of os. A descriptor may be closed.
        self.calls = posix.open, posix.write, posix.close, posix.unlink
        self.ids = itertools.count((int.from_bytes(os.urandom(4), "little") + 1) << 20)
        again = folder / "again.json"
        self.again = json.loads(again.read_text()) if again.exists() else None
        try:
            with open(self.file.with_suffix(".cursor"), "w+b", buffering=0) as cursor:
                cursor.write(bytes(8))
                self.cursor = memoryview(mmap.mmap(cursor.fileno(), 8)).cast("Q")
            os.environ[CURSOR] = cursor.name
        except (OSError, ValueError):
            self.report_loss()

    def report_loss(self) -> None:
        with contextlib.suppress(OSError):
            self.calls[3](f"{self.folder}/lost")

    def point_at(self, test: int) -> None:
        if self.cursor is not None:
            self.cursor[0] = test

    def add(self, run: dict[str, Any]) -> None:
        open_file, write, close, _ = self.calls
        line = (json.dumps(run) + "\n").encode()
        try:
            file = open_file(str(self.file), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
            try:
                if write(file, line) < len(line):
                    self.report_loss()
            finally:
                close(file)
        except OSError:
            self.report_loss()


class Tracing:
    def __init__(self, log: Log, root: Path) -> None:
        self.log = log
        self.root = root
        self.sources: dict[str, str] = {}
        self.peak = Peak()
        self.run: dict[str, Any] = {}
        self.is_repeat = False
        self.again = log.again

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.again:
            wanted = set(self.again["tests"])
            items[:] = [item for item in items if storable(item.nodeid) in wanted]
            # A count that depends on the tests before it then differs, and is not recorded.
            if self.again["reversed"]:
                items.reverse()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        sources = Sources(self.root)
        self.sources = {item.nodeid: sources.digest(item) for item in session.items}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: Any) -> bool | None:
        """A later run has each test twice, since the second time has no first-use costs."""
        if not self.again:
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        parent: Any = item.parent  # Only the test's own fixtures end in between.
        # Garbage that is freed during a test lowers its peak. To walk all objects would be slow.
        gc.freeze()
        for self.is_repeat, following in [(False, parent), (True, nextitem)]:
            runtestprotocol(item, log=False, nextitem=following)
            gc.collect()
        gc.unfreeze()
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        self.run = {
            "id": next(self.log.ids),
            "name": storable(item.nodeid),
            "outcome": "unfinished",
            "repeat": self.is_repeat,
        }
        self.log.add(self.run)
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None]:
        run = self.run
        with pool_uses(is_wanted=self.is_repeat) as uses:
            self.peak.begin()
            taken = taken_bytes()
            self.log.point_at(run["id"])
            yield
            self.log.point_at(0)
            run["pool_bytes"] = max(0, taken_bytes() - taken)
            run["pool_peak_bytes"] = max(0, self.peak.end())
        run["pool_uses"] = uses

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any]:
        report = (yield).get_result()
        run = self.run
        if run["outcome"] != "failed" and (report.when == "call" or not report.passed):
            run["outcome"] = report.outcome
        if report.when == "teardown":
            self.log.add(run | {"source": self.sources.get(item.nodeid), "software": software()})


def is_within_test() -> bool:
    """A pytest that a test starts is that test's work."""
    try:
        return any(Path(os.environ[CURSOR]).read_bytes())
    except (KeyError, OSError):
        return False


# On import, since the tracer reads the variable as soon as anything starts CUDA.
_folder = os.environ.get("PACELINE_TRACE_DIR")
_log = Log(Path(_folder)) if _folder and not is_within_test() else None


def drop_reports(options: object) -> None:
    for name in REPORTS if _log and _log.again else ():
        if getattr(options, name, None):
            setattr(options, name, None)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    drop_reports(early_config.known_args_namespace)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> None:
    drop_reports(config.option)


def pytest_configure(config: pytest.Config) -> None:
    if _log and not (_log.cursor and _log.cursor[0]):
        config.pluginmanager.register(Tracing(_log, config.rootpath))
