"""The `cdmix` command, and what all its subcommands do with notices and errors."""

import atexit
import gc
import io
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from cdmix import __version__
from cdmix.cli import commands
from cdmix.cli.flags import with_flags
from cdmix.cli.terminal import notices
from cdmix.runtime.errors import InputError, RunError


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """With each command's whole first sentence, which click would cut short."""
        with formatter.section("Commands"):
            formatter.write_dl([(name, self.commands[name].get_short_help_str(200)) for name in sorted(self.commands)])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with notices():
                return super().invoke(ctx)
        except (InputError, RunError) as error:
            click.echo(with_flags(f"Error: {error}"), err=True)
            ctx.exit(2 if isinstance(error, InputError) else 1)
        except BrokenPipeError:
            raise  # The reader has seen enough, and click ends quietly.
        except OSError as error:
            click.echo(f"Error: cannot use {error.filename or 'the output'}: {error.strerror}.", err=True)
            ctx.exit(1)
        except MemoryError:
            click.echo("Error: out of memory. Use fewer variables or cases, or fewer --jobs.", err=True)
            ctx.exit(1)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="cdmix")
def cli() -> None:
    """Causal discovery from a mixture of observed and experimental cases.

    \b
    On your own data:
      cdmix inspect cases.csv
      cdmix learn cases.csv -o graph.svg
      cdmix effect cases.csv -x drug -y recovered

    \b
    Cooper and Yoo's study:
      cdmix run alarm
      cdmix tables results/
    """


for module in iter_modules(commands.__path__):
    cli.add_command(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def main() -> None:
    # Libraries make a million lasting objects as they load. Searching them for garbage, then and again at exit,
    # would take a fifth of a short command's time.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may have letters that the terminal's encoding lacks.
    cli()
