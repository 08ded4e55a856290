"""The command line: parses arguments, shows progress and errors. Commands import their work late."""

import atexit
import gc
import sys

import click

from cifar_report import __version__
from cifar_report.cli import compare, ensemble, evaluate, predict, recipes, report, run, sweep
from cifar_report.cli.terminal import fail
from cifar_report.errors import InputError, RequirementError, RunError
from cifar_report.keywords import in_command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="cifar-report")
def commands() -> None:
    """Train an image classifier, or evaluate any model's predictions, and get one offline report.

    Start with: cifar-report run --grayscale
    """


for module in (run, evaluate, report, predict, compare, ensemble, sweep, recipes):
    commands.add_command(module.command)


def main() -> None:
    # Importing TensorFlow makes a million lasting objects. Searching them for garbage, again and again
    # and once more at exit, takes a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        with in_command():
            sys.exit(commands.main(prog_name="cifar-report", standalone_mode=False))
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
