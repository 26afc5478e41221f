"""The entry point: finds the command, and turns failures into one message."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError

from xlcalc.core.errors import XlcalcError
from xlcalc.core.files import writing
from xlcalc.core.version import __version__

# Listed here so that `--help` loads no command.
COMMANDS = {
    "demo": "Try it: a simulated cohort, its calculator workbook and its audit report.",
    "calc": "Add a calculator's results to a file of cases.",
    "workbook": "Write a standalone, macro-free calculator workbook.",
    "verify": "Tell which workbook a copy is, and which cells were altered.",
    "audit": "The report for a transfusion committee, with surgeons or a trial's arms compared.",
    "agree": "Measure the agreement between two columns.",
    "fit": "Fit a model on your hospital's own data.",
    "forecast": "Forecast platelet demand three days ahead.",
    "stock": "Forecast platelet use from daily totals, and give today's order.",
    "example": "Write simulated data to try the other commands on.",
    "addin": "Build, install or check the Excel add-in.",
}
UNUSABLE, _BY_SIGNAL = 2, 128
FORCE = "--force"  # taken here, so that every command has it


def _app() -> App:
    app = App(
        name="xlcalc",
        help="Patient blood management calculations that live in the spreadsheet.",
        help_epilogue=f"An output replaces only xlcalc's own unchanged output, unless you add {FORCE}.",
        help_format="plaintext",
        version=__version__,
        suppress_keyboard_interrupt=False,
        result_action="return_int_as_exit_code_else_zero",
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"xlcalc.cli.commands.{name}:{name}", name=name, help=summary, sort_key=place)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status. What it logs goes to standard error."""
    logger, handler = logging.getLogger("xlcalc"), logging.StreamHandler(sys.stderr)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        others = [argument for argument in arguments if argument != FORCE]
        with writing(others[0] if others else "", force=FORCE in arguments):
            return _app()(others, exit_on_error=False, print_error=False)
    except CycloptsError as error:
        logger.error("Error: %s Add --help to see the options.", error)
    except XlcalcError as error:
        logger.error("Error: %s", error.for_command)
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        logger.error("Error: %s%s.", f"{error.filename}: " if error.filename else "", error.strerror or error)
    except MemoryError:
        logger.error("Error: this computer ran out of memory. Split the file, or close other programs.")
    except KeyboardInterrupt as stop:
        logger.error("Stopped. No file was left half written.")
        return _BY_SIGNAL + (stop.args[0] if stop.args else signal.SIGINT)
    finally:
        logger.removeHandler(handler)
    return UNUSABLE


def _interrupt(number: int, _: object) -> None:
    raise KeyboardInterrupt(number)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Redirected on Windows, these use a code page that lacks characters such as ≥.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    for ending in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        # Like Ctrl+C, these unwind, which removes partial files. One that nohup ignores stays ignored.
        if hasattr(signal, ending) and signal.getsignal(getattr(signal, ending)) == signal.SIG_DFL:
            signal.signal(getattr(signal, ending), _interrupt)
    # Searching the libraries' many lasting objects for garbage, as they load and again at exit, takes a
    # fifth of a short command's time.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
