"""Which CmdStan to compile with: one that is installed and works, or else conda-forge's."""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from irt_core import paths
from irt_core.errors import WorkbenchError
from irt_core.progress import Progress

OLDEST = (2, 37)  # cmdstanpy refuses older ones
FETCHED = "2.39"
EXE = ".exe" if os.name == "nt" else ""

_IN_PREFIX = Path("Library/bin/cmdstan" if os.name == "nt" else "bin/cmdstan")
_MARKER = "complete"
# Inherited flags would change a program without changing the name of its build.
_FLAGS = ("CXXFLAGS", "CPPFLAGS", "LDFLAGS", "MAKEFLAGS", "STANCFLAGS", "STAN_", "USER_HEADER")


class ToolchainError(WorkbenchError):
    """Stan could not be fetched, or a program could not be compiled."""


@dataclass(frozen=True)
class CmdStan:
    folder: Path
    version: tuple[int, ...]

    @property
    def prefix(self) -> Path | None:
        """The conda environment that holds it, with a compiler and make of its own."""
        above = self.folder.parents[: len(_IN_PREFIX.parts)]
        return next((folder for folder in above if (folder / "conda-meta").is_dir()), None)

    def environment(self) -> dict[str, str]:
        variables = {name: x for name, x in os.environ.items() if not name.startswith(_FLAGS)}
        if self.prefix:
            tools = self.folder.parent
            variables["PATH"] = os.pathsep.join([str(tools), *os.get_exec_path()])
            # The compiler has only its long name there, so make would take the system's.
            if compilers := sorted([*tools.glob(f"*-clang++{EXE}"), *tools.glob(f"*-g++{EXE}")]):
                variables["CXX"] = compilers[0].name
        return variables

    def make(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        own = self.folder.parent / f"make{EXE}"
        command = [str(own) if self.prefix and own.exists() else "make", *arguments]
        if self.prefix:
            # make/local has the absolute path, which make splits at a space.
            command.append("TBB_INC=../../include")
        return self._run(command, **variables)

    def works(self) -> bool:
        """Whether stanc and make run, and the compiler that make would use builds a program."""
        try:
            self._run([str(self.folder / "bin" / f"stanc{EXE}"), "--version"]).check_returncode()
            compiler = shlex.split(self.make("-s", "print-CXX").stdout.rpartition("CXX =")[2])
            with tempfile.TemporaryDirectory() as folder:
                source = Path(folder, "probe.cpp")
                source.write_text("#include <optional>\nint main() {}\n")
                flags = ["-std=c++17", str(source), "-o", str(source.with_suffix(".out"))]
                self._run([*compiler, *flags]).check_returncode()
        except (OSError, ValueError, subprocess.CalledProcessError):
            return False
        return True

    def _run(self, command: list[str], **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment() | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )


def present() -> list[CmdStan]:
    """Every recent enough CmdStan on this machine, in order of preference. Runs nothing."""
    named = [Path(os.environ["CMDSTAN"]).expanduser()] if os.environ.get("CMDSTAN") else []
    by_cmdstanpy = _recent(list(Path.home().glob(".cmdstan/cmdstan-*")))
    fetched = [_prefix() / _IN_PREFIX] if (_prefix() / _MARKER).exists() else []
    return [
        *_recent(named),
        *sorted(by_cmdstanpy, key=lambda cmdstan: cmdstan.version, reverse=True),
        *_recent([Path(sys.base_prefix) / _IN_PREFIX, *fetched]),
    ]


def working(progress: Progress) -> CmdStan:
    if found := next(filter(CmdStan.works, present()), None):
        return found
    _fetch(progress)
    if found := next(filter(CmdStan.works, _recent([_prefix() / _IN_PREFIX])), None):
        return found
    raise ToolchainError(
        f"The C++ compiler that came with Stan does not run. Delete {_prefix()} to download it "
        "again, or install CmdStan 2.37 or later and set CMDSTAN to its folder. On macOS, run "
        "`xcode-select --install` first."
    )


def _fetch(progress: Progress) -> None:
    stage = "Downloading Stan and its compiler (about 210 MB, once)"
    progress(stage, 0.0)
    script = Path(__file__).with_name("download.py")
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            [sys.executable, "-P", script, FETCHED, _prefix(), _prefix() / _MARKER],
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                progress(stage, float(line))
            process.wait()
        finally:
            process.kill()
        if not (_prefix() / _MARKER).exists():
            errors.seek(0)
            raise ToolchainError(
                "Stan could not be downloaded from conda-forge. Check the internet connection and "
                f"that 1.5 GB of disk is free, then try again. {errors.read().strip()[-400:]}"
            )


def _prefix() -> Path:
    return paths.cache() / f"cmdstan-{FETCHED}"


def _recent(folders: list[Path]) -> list[CmdStan]:
    found = [CmdStan(folder.resolve(), _version(folder)) for folder in folders]
    return [cmdstan for cmdstan in found if cmdstan.version >= OLDEST]


def _version(folder: Path) -> tuple[int, ...]:
    try:
        makefile = (folder / "makefile").read_text(errors="replace")
    except OSError:
        return ()
    match = re.search(r"CMDSTAN_VERSION := (\d+)\.(\d+)\.(\d+)", makefile)
    return tuple(map(int, match.groups())) if match else ()
