"""The `irt-workbench` command."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from irt_core.errors import WorkbenchError
from irt_core.paths import ROOT

# Each is defined under its name in the module of that name, which is imported only when needed.
_COMMANDS = ("fit", "score", "report", "simulate", "study")


@contextmanager
def _one_message() -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        raise click.UsageError(error.format_message()) from None  # without the usage lines
    except WorkbenchError as error:
        raise click.ClickException(str(error)) from None


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return pkgutil.resolve_name(f"{__name__}.{name}:{name}") if name in _COMMANDS else None

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with _one_message():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with _one_message():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.option("--port", type=click.IntRange(1, 65535), help="[default: first free one from 8501]")
@click.option("--no-browser", is_flag=True, help="Do not open a browser tab.")
@click.pass_context
def main(context: click.Context, port: int | None, no_browser: bool) -> None:
    """Bayesian item response theory on Stan. With no command, opens the dashboard."""
    if context.invoked_subcommand:
        return
    from streamlit.web.cli import main as streamlit

    arguments = ["run", str(ROOT / "app.py")]
    # As flags, these also win over STREAMLIT_* variables that were set for other apps.
    arguments += ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    arguments += [f"--server.port={port}"] if port else []
    arguments += ["--server.headless=true"] if no_browser else []
    streamlit(arguments, prog_name="streamlit")
