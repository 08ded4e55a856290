"""The command line: parses arguments, shows progress and errors. Commands import their work late."""

import atexit
import gc
import io
import sys

import click

from cifar_report.cli.commands import commands
from cifar_report.cli.terminal import fail
from cifar_report.errors import InputError, RequirementError, RunError
from cifar_report.keywords import in_command


def main() -> None:
    # Importing TensorFlow makes a million lasting objects. Searching them for garbage, again and again
    # and once more at exit, takes a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, redirected output may lack most of the world's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with in_command():
            sys.exit(commands.main(prog_name="cifar-report", standalone_mode=False, windows_expand_args=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "cifar-report"
        fail(f"{error.format_message()} See: {command} --help", status=2)
    except InputError as error:
        fail(str(error), status=2)
    except RequirementError as error:
        fail(str(error), status=3)
    except MemoryError:
        fail("Out of memory. Use fewer or smaller images, or a smaller --batch-size.", status=1)
    except (RunError, OSError) as error:
        fail(str(error), status=1)
    except click.Abort as abort:
        fail(" ".join(["Interrupted.", *getattr(abort.__cause__, "__notes__", [])]), status=1)
