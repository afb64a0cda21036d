"""pytest keeps every warning and log record of a test, which would read as a leak of the body's."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


@contextmanager
def each_only_once() -> Iterator[None]:
    """Passes on only the first message from each line of code."""
    seen: set[tuple[object, str, int]] = set()

    def is_first(*place: Any) -> bool:
        is_new = place not in seen
        seen.add(place)
        return is_new

    def show(message: Any, category: Any, filename: str, lineno: int, *more: Any) -> None:
        if is_first(category, filename, lineno):
            original(message, category, filename, lineno, *more)

    with ExitStack() as undo:
        original = warnings.showwarning
        undo.callback(setattr, warnings, "showwarning", original)
        setattr(warnings, "showwarning", show)  # noqa: B010
        for handler in logging.getLogger().handlers:
            if type(handler).__module__.startswith("_pytest"):

                def once(record: logging.LogRecord, handler: object = handler) -> bool:
                    return is_first(handler, record.pathname, record.lineno)

                handler.addFilter(once)
                undo.callback(handler.removeFilter, once)
        yield
