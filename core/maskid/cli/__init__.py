"""The ``maskid`` command. Each subcommand is imported only when it is asked for, to keep start-up short."""

import gc
import io
import os
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import click

from maskid.errors import MaskidError, missing_library

_COMMANDS = {
    "serve": "serve:serve",
    "enroll": "gallery:enroll",
    "identify": "identify:identify",
    "people": "gallery:people",
    "rename": "gallery:rename",
    "merge": "gallery:merge",
    "forget": "gallery:forget",
    "mask": "mask:mask",
    "evaluate": "evaluate:evaluate",
    "runs": "evaluate:runs",
    "train": "train:train",
    "train-eyebrows": "eyebrows:train_eyebrows",
    "models": "admin:models",
    "account": "accounts:account",
    "backup": "admin:backup",
    "restore": "admin:restore",
}
_VARIABLES = {
    "data": "The store's folder.",
    "models": "A pack's name, or a folder holding one.",
    "landmarks": "dlib's 68-point file.",
}
_RAY = {"ray": "Do the per-photo work on Ray: a cluster's address, or 'local'."}


def _export(_context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value:
        os.environ[f"MASKID_{option.name}".upper()] = value


def _with_variables(command: click.Command, variables: dict[str, str]) -> click.Command:
    """Give a command an option for each environment variable."""
    taken = {option.name for option in command.params}
    command.params += [
        click.Option(
            [f"--{name}"], help=f"{text} [MASKID_{name.upper()}]", callback=_export, expose_value=False
        )
        for name, text in variables.items()
        if name not in taken
    ]
    for inner in getattr(command, "commands", {}).values():
        _with_variables(inner, variables)
    return command


def _imported(module: str) -> ModuleType:
    """Import without two costs that would be a sixth of a short command's time.

    The collector would search the libraries' objects for cycles again and again, and once more on exit.
    OpenBLAS's idle threads would spin on the cores that the command needs.
    """
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = {"enrol": "enroll"}.get(cmd_name, cmd_name)
        if name not in _COMMANDS:
            return None
        module, function = _COMMANDS[name].split(":")
        variables = _VARIABLES | _RAY if name in ("enroll", "mask", "evaluate") else _VARIABLES
        return _with_variables(getattr(_imported(f"maskid.cli.{module}"), function), variables)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Windows gives a pipe a code page that lacks most names
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        try:
            return super().main(*args, **kwargs)
        except (MaskidError, OSError) as error:
            sys.exit(f"Error: {error}")
        except ImportError as error:
            sys.exit(f"Error: {missing_library(error)}")
        except Exception as error:
            if sys.flags.dev_mode:
                raise
            sys.exit(
                f"Error: an unexpected fault, {error!r}. For details, set PYTHONDEVMODE=1 and repeat it."
            )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="maskid")
def main() -> None:
    """Recognise people who wear face masks."""


_with_variables(main, _VARIABLES)
