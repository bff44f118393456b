"""What commands share: progress and warnings on standard error, and the matching options."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from maskid.matching.methods import DISTANCES, METHODS, Voting

Command = TypeVar("Command", bound=Callable[..., Any])


class ProgressBars:
    """A `Progress` that draws one bar for each stage; without a terminal, a line every ten seconds."""

    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if self._bar is None or self._bar.desc != label:
            self.close()
            if done >= total:
                return
            from tqdm import tqdm

            pause = 0.2 if sys.stderr.isatty() else 10
            self._bar = tqdm(
                desc=label, total=total, unit_scale=total > 10**6, delay=pause, mininterval=pause
            )
        self._bar.total = total
        self._bar.update(done - self._bar.n)
        if done >= total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def warn(message: str) -> None:
    click.echo(message, err=True)


method_option = click.option(
    "--method", type=click.Choice(list(METHODS), case_sensitive=False), help="How to match."
)


def voting_options(command: Command) -> Command:
    """Add an option for each field of `Voting` but its seed. One that is not given arrives as None."""
    usual = Voting()
    for flag, field, kind, text in (
        ("--radius", "radius", float, "LBP's R"),
        ("--points", "points", int, "LBP's P"),
        ("--rounds", "rounds", int, "rounds of the vote, T"),
        ("--dn", "dn", float, "the distance above which a face is unknown"),
        ("--da", "da", float, "the distance up to which the nearest photo is accepted"),
        ("--distance", "distance", click.Choice(list(DISTANCES)), "the distance between embeddings"),
        ("--k", "k", int, "nearest photos that take part"),
    ):
        usually = getattr(usual, field)
        command = click.option(flag, field, type=kind, help=f"Voting methods: {text} (usually {usually}).")(
            command
        )
    return command
