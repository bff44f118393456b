"""How long jobs report their progress, to a terminal or a page alike."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much of it is done, and the total."""


def silent(label: str, done: int, total: int) -> None:
    """Report nothing."""


def counted(items: Iterable[T], total: int, label: str, progress: Progress) -> Iterator[T]:
    """Pass ``items`` through, reporting each."""
    for done, item in enumerate(items, start=1):
        progress(label, done, total)
        yield item
