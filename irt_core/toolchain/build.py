"""Compiled Stan programs, made once per version and kept in the user's cache."""

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock, Timeout

from irt_core import paths
from irt_core.progress import Progress, silent
from irt_core.toolchain.cmdstan import EXE, CmdStan, ToolchainError, present, working
from irt_core.toolchain.sources import HEADER, Sources, read_sources

# No -march: CmdStan's main.o is built without it, and the kernels choose by the CPU themselves.
_CXX_FLAGS = "-O3 -DNDEBUG"
# As a make variable this would rebuild main.o, a minute's work for code outside the hot loop.
_KERNEL_FLAGS = "-DSTAN_NO_RANGE_CHECKS"

_known: dict[Path, tuple[Sources, Path]] = {}


def programs() -> list[Path]:
    """The product's own programs, the one that most fits need first."""
    return sorted(paths.STAN.glob("*.stan"), key=lambda path: (path.stem != "unidimensional", path))


def compiled(source: Path) -> Path | None:
    """The executable, if this version of the program has been built."""
    if (known := _known.get(source)) and known[0].unchanged() and known[1].exists():
        return known[1]
    sources = read_sources(source)
    for cmdstan in present():
        if (target := _target(sources, cmdstan)).exists():
            if os.name == "nt" and cmdstan.prefix:
                os.environ["PATH"] = cmdstan.environment()["PATH"]  # Windows finds DLLs there
            _known[source] = sources, target
            return target
    return None


def executable(source: Path, progress: Progress = silent) -> Path:
    """For `CmdStanModel(exe_file=...)`. Fetches CmdStan and compiles first, if that is needed."""
    # One compile at a time: each takes a core and 2 GB, and make may write to CmdStan's folder.
    while not (target := compiled(source)):
        try:
            lock = FileLock(paths.cache() / "compile.lock").acquire(timeout=0.5)
        except Timeout:
            progress("Waiting while Stan is set up (once only)", None)
            continue
        with lock:
            if not compiled(source):
                cmdstan = working(progress)
                progress(f"Compiling the {source.stem} program (about a minute, once)", None)
                _compile(read_sources(source), cmdstan)
    return target


def _target(sources: Sources, cmdstan: CmdStan) -> Path:
    # An executable loads libraries from its CmdStan, so the folder counts as well as the version.
    recipe = (sorted(sources.contents.items()), cmdstan, _stanc_flags(sources), _cxx_flags(sources))
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]
    return paths.cache() / "programs" / f"{sources.name}-{digest}" / f"{sources.name}{EXE}"


def _stanc_flags(sources: Sources) -> str:
    # --O1 inlines every function, which doubles the compile. With kernels there is nothing to gain.
    return "--allow-undefined" if sources.uses_kernels else "--O1"


def _cxx_flags(sources: Sources) -> str:
    return f"{_CXX_FLAGS} {_KERNEL_FLAGS}" if sources.uses_kernels else _CXX_FLAGS


def _compile(sources: Sources, cmdstan: CmdStan) -> None:
    scratch = paths.cache() / "compiling"
    shutil.rmtree(scratch, ignore_errors=True)  # whatever an interrupted compile left
    scratch.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch if _for_make(scratch, cmdstan) else None) as name:
        folder = Path(name)
        for path, content in sources.contents.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        _make(sources, folder, cmdstan)
        target = _target(sources, cmdstan)
        target.parent.mkdir(parents=True, exist_ok=True)
        # Others run it as soon as it has its name, so it must be whole by then.
        Path(shutil.move(folder / target.name, target.with_suffix(".part"))).replace(target)


def _make(sources: Sources, folder: Path, cmdstan: CmdStan) -> None:
    where = _for_make(folder, cmdstan)
    if not where:
        raise ToolchainError(
            f"Stan cannot compile in {folder}. Set IRT_WORKBENCH_CACHE to a folder whose path has "
            "only letters, digits, dashes and dots."
        )
    stanc_flags = (
        f"{_stanc_flags(sources)} --include-paths={where} --filename-in-msg={sources.name}.stan"
    )
    arguments = [f"{where}/{sources.name}{EXE}"]
    if sources.uses_kernels:
        arguments.append(f"USER_HEADER={where}/{HEADER}")
    result = cmdstan.make(
        "-s", f"STANCFLAGS={stanc_flags}", *arguments, CXXFLAGS_PROGRAM=_cxx_flags(sources)
    )
    if result.returncode:
        log = paths.cache() / f"{sources.name}.log"
        log.write_text(result.stdout, encoding="utf-8")
        raise ToolchainError(
            f"{sources.name}.stan did not compile; the whole output is in {log}.\n"
            + _first_error(result.stdout)
        )


def _for_make(folder: Path, cmdstan: CmdStan) -> str | None:
    """make takes no space in a path; a path from CmdStan's folder leaves out the user's name."""
    spellings = [folder.as_posix()]
    if folder.drive == cmdstan.folder.drive:
        spellings.append(Path(os.path.relpath(folder, cmdstan.folder)).as_posix())
    return next((path for path in spellings if re.fullmatch(r"(\w:)?[\w./~-]+", path)), None)


def _first_error(output: str) -> str:
    lines = output.splitlines()
    first = next((n for n, line in enumerate(lines) if "error" in line.lower()), 0)
    return "\n".join(line[:300] for line in lines[first : first + 15])
