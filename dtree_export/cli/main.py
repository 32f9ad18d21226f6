"""The `dtree-export` command: finds the subcommand, and turns each failure into one message."""

import gc
import importlib
import os
import signal
import sys
import warnings
from typing import Annotated, Any, NoReturn

import typer

from dtree_export import __version__
from dtree_export.cli.console import discard, result, tell
from dtree_export.cli.flags import with_flags
from dtree_export.errors import DtreeError, DtreeWarning, naming_flags

# Each is a module of this package with a function of the same name.
COMMANDS = (
    "train",
    "refit",
    "export",
    "predict",
    "evaluate",
    "show",
    "plot",
    "validate",
    "verify",
    "diff",
    "git",
    "schema",
)
BAD_INPUT = 2


def _print_version(wanted: bool) -> None:
    if wanted:
        result(f"dtree-export {__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Train a small decision tree, review it, and ship it as standalone if/else code.

    Example: dtree-export train loans.csv -o tree.json -o predict.py -o tree.png
    """


def build_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    """Return the application, with just these commands."""
    app = typer.Typer(
        name="dtree-export",
        callback=_overview,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in commands:
        module = importlib.import_module(f"dtree_export.cli.{name}")
        app.command(name)(with_flags(getattr(module, name)))
    return app


def _show_notice(message: Warning | str, *_: Any) -> None:
    tell(str(message))


def _interrupt(*_: Any) -> NoReturn:
    raise KeyboardInterrupt


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status."""
    wanted = tuple(name for name in COMMANDS if [name] == arguments[:1])
    with naming_flags(), warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("always", DtreeWarning)
        warnings.showwarning = _show_notice  # type: ignore[assignment]
        try:
            build_app(wanted or COMMANDS)(arguments, prog_name="dtree-export")
        except SystemExit as stop:
            # When `predict` meets a closed pipe, Typer gives 1, which here means a failed check.
            return 0 if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
        except DtreeError as error:
            tell(f"error: {error}")
            return BAD_INPUT
        except BrokenPipeError:
            # Typer could not print a usage error.
            discard(sys.stderr)
            return BAD_INPUT
        except MemoryError:
            tell("error: There is not enough memory. Use fewer rows or columns.")
            return BAD_INPUT
    return 0


def main() -> NoReturn:
    """The console script."""
    # Imports and trees make many objects and next to no cycles, so collecting often is waste.
    gc.set_threshold(200_000)
    # Nothing here multiplies matrices, and NumPy's idle threads for that spin at start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Being stopped then clears up half-written files, as Ctrl-C does.
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        # Under nohup, a hang-up is to be ignored.
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, _interrupt)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # The shell closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    status = run(sys.argv[1:])
    if status == BAD_INPUT:
        # If standard output was the trouble, Python's own last flush would complain again.
        discard(sys.stdout)
    gc.freeze()
    sys.exit(status)
