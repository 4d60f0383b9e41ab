"""The `irt-workbench` command."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from irt_core.cli.loading import load
from irt_core.errors import WorkbenchError
from irt_core.mode import JOIN_CODE
from irt_core.paths import ROOT
from irt_core.terminal import use_utf8

# Where each is defined, and its line in --help, which so imports none of them.
_COMMANDS = {
    "read": ("read:read", "Say how a file is read, and write its scores."),
    "dimensions": ("dimensions:dimensions", "Count the dimensions, and propose scales."),
    "fit": ("fit_options:fit", "Fit a model to a file of responses."),
    "score": ("score:score", "Score new persons against a saved fit."),
    "cut": ("decide:cut", "Set pass marks, and say how often they decide rightly."),
    "form": ("decide:form", "Choose the items of a short form."),
    "link": ("link:link", "Put one saved fit on the scale of another."),
    "report": ("report:report", "Write a report of a fit or a study."),
    "simulate": ("simulate:simulate", "Simulate responses with known parameters."),
    "study": ("study:study", "Run simulation studies and summarise them."),
}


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
    def main(self, *arguments: Any, **options: Any) -> Any:
        use_utf8()
        # On Windows, click would take the formula "~ x" for a home folder and "q*" for files.
        options.setdefault("windows_expand_args", False)
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return load(_COMMANDS[name][0]) if name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in _COMMANDS.items()])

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
@click.option(
    "--classroom", is_flag=True, help="Serve a whole room over the network, behind a join code."
)
@click.option("--join-code", help="For --classroom; an earlier one resumes that class.")
@click.option("--address", help="For --classroom, the one to listen on.  [default: all]")
@click.option(
    "--https",
    is_flag=True,
    help="For --classroom: encrypt, with a certificate made here, and allow uploads.",
)
@click.pass_context
def main(
    context: click.Context,
    port: int | None,
    no_browser: bool,
    classroom: bool,
    join_code: str | None,
    address: str | None,
    https: bool,
) -> None:
    """Bayesian item response theory on Stan. With no command, opens the dashboard."""
    if not classroom and (join_code or address or https):
        raise click.UsageError("--join-code, --address and --https need --classroom.")
    if context.invoked_subcommand:
        return
    # As flags, these also win over STREAMLIT_* variables that were set for other apps.
    options: dict[str, object] = {"server.address": "127.0.0.1", "browser.gatherUsageStats": False}
    options |= {"server.port": port} if port else {}
    options |= {"server.headless": True} if no_browser else {}
    if classroom:
        options |= _for_a_class(join_code, address or "0.0.0.0")
    if https:
        options |= _encrypted(address or "0.0.0.0")
    from streamlit.web.cli import main as streamlit

    flags = [f"--{name}={value}" for name, value in options.items()]
    streamlit(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")


def _for_a_class(code: str | None, address: str) -> dict[str, object]:
    from irt_core.teaching.classroom.room import Room, new_code

    os.environ[JOIN_CODE] = Room(new_code() if code is None else code).code
    from irt_core.data.limits import MAX_BYTES  # which is a class's only from here on

    return {
        "server.address": address,
        # A page under another name has no participant's cookie, so the gate stops it.
        "server.allowedHosts": "*",
        "server.maxUploadSize": MAX_BYTES // 1_000_000,
        # It would ask a server outside for this computer's address.
        "logger.hideWelcomeMessage": True,
    }


def _encrypted(address: str) -> dict[str, object]:
    from irt_core.access.addresses import reachable
    from irt_core.access.certificate import own_certificate

    certificate, key = own_certificate(reachable(address))
    return {"server.sslCertFile": certificate, "server.sslKeyFile": key}
