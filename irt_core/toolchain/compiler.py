"""From a Stan program to an executable, in little time and memory. docs/install.md has figures."""

import os
import re
import subprocess
import sys
from pathlib import Path

from irt_core import paths
from irt_core.toolchain.cmdstan import EXE, CmdStan, ToolchainError, disk_is_full
from irt_core.toolchain.headers import needed_headers
from irt_core.toolchain.sources import Sources

_ONE_DENSITY = Path(__file__).with_name("one_density.hpp").read_text(encoding="utf-8")
_RUN_ONCE = re.compile(
    r"\b\w+_model\(stan::io::var_context& context__"
    r"|inline (void|std::string)\s+(\w+_param_names|get_dims|get_\w+_sizedtypes)\("
)
_MOST_JOBS = 4
_NO_MEMORY = re.compile(r"\bKilled\b|out of memory|memory exhausted|not allocate memory", re.I)


def recipe(sources: Sources) -> tuple[str, ...]:
    """All that shapes an executable, besides its sources and its CmdStan."""
    return _stanc_flag(sources), _cxx_flags(sources), _ONE_DENSITY


def compile_in(folder: Path, sources: Sources, cmdstan: CmdStan) -> Path:
    """Leaves the executable in the folder, which is empty and has a `path_for_make`."""
    where = path_for_make(folder, cmdstan)
    if not where:
        raise ToolchainError(
            f"Stan cannot compile in {folder}. Set IRT_WORKBENCH_CACHE to a folder whose path has "
            "only English letters, digits, dashes and dots."
        )
    for name, content in sources.contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    # With no .stan file of its name, make also skips a pass over all of Stan's headers.
    unit = f"{sources.name}-unit"
    translate = [_stanc_flag(sources), f"--include-paths={where}", f"--o={where}/{unit}.hpp"]
    translate += [f"--filename-in-msg={sources.name}.stan", f"{where}/{sources.name}.stan"]
    _check(cmdstan.stanc(*translate), sources)
    code = (folder / f"{unit}.hpp").read_text(encoding="utf-8")

    def make(*parts: str) -> subprocess.CompletedProcess[str]:
        (folder / f"{unit}.hpp").write_text("\n".join(parts), encoding="utf-8")
        return cmdstan.make("-s", *_make_variables(sources, cmdstan, where), f"{where}/{unit}{EXE}")

    everything = "#include <stan/math.hpp>"
    if sources.uses_kernels:
        kernels = [
            text.decode() for name, text in sources.contents.items() if name.endswith(".hpp")
        ]
        rest = (_ONE_DENSITY, sources.user_header, _run_once_unoptimised(code))
        result = make(needed_headers("".join([code, *kernels]), cmdstan.folder), *rest)
        # A user's program, or another Stan's headers, may need something that was left out.
        if result.returncode and not _shortage(result.stdout):
            (folder / "needed-all-headers.log").write_text(result.stdout, encoding="utf-8")
            result = make(everything, *rest)
    else:
        result = make(everything, _ONE_DENSITY, code)
    _check(result, sources)
    return folder / f"{unit}{EXE}"


def path_for_make(folder: Path, cmdstan: CmdStan) -> str | None:
    """make takes no space in a path; a path from CmdStan's folder leaves out the user's name."""
    spellings = [folder.as_posix()]
    if folder.drive == cmdstan.folder.drive:
        spellings.append(Path(os.path.relpath(folder, cmdstan.folder)).as_posix())
    # On Windows, make and the compiler disagree about the encoding of other letters.
    plain = re.compile(r"(\w:)?[\w./~-]+", re.ASCII if os.name == "nt" else 0)
    return next(filter(plain.fullmatch, spellings), None)


def _run_once_unoptimised(code: str) -> str:
    """Reading data and naming columns is an eighth of the code. Clang ignores the request."""
    return _RUN_ONCE.sub(r'__attribute__((optimize("O0"))) \g<0>', code)


def _stanc_flag(sources: Sources) -> str:
    # --O1 inlines every function, which doubles the compile. With kernels there is nothing to gain.
    return "--allow-undefined" if sources.uses_kernels else "--O1"


def _cxx_flags(sources: Sources) -> str:
    # No -march: CmdStan's main.o is built without it. The kernels ask for AVX2 and -O3 themselves.
    # As a make variable, STAN_NO_RANGE_CHECKS would rebuild main.o, which takes a minute.
    return "-O2 -DNDEBUG -DSTAN_NO_RANGE_CHECKS" if sources.uses_kernels else "-O3 -DNDEBUG"


def _make_variables(sources: Sources, cmdstan: CmdStan, where: str) -> list[str]:
    flags, variables = f"{_cxx_flags(sources)} -w -Wfatal-errors", ["PRECOMPILED_HEADERS=false"]
    if "gcc" in cmdstan.variable("CXX_TYPE"):
        # These leave the program as it is. GCC would let its garbage double before collecting it.
        flags += " -ftrack-macro-expansion=0"
        if sys.platform == "linux":
            # The large front end exits, and small processes generate the code on several cores.
            flags += " -flto --param ggc-min-expand=25 --param ggc-min-heapsize=700000"
            variables.append(f"LDFLAGS_FLTO=-O2 -flto={min(os.cpu_count() or 1, _MOST_JOBS)}")
            variables.append(f"TMPDIR={where}")  # GCC runs those through make, so no space
        else:
            # CmdStan does not trust -flto on Windows. One process needs more thrift to stay small.
            flags += " --param ggc-min-expand=10 --param ggc-min-heapsize=1100000"
    if sys.platform == "darwin":
        variables.append("LDFLAGS_OS=-Wl,-rpath,@loader_path")  # where a wheel has its libraries
    return [f"CXXFLAGS_PROGRAM={flags}", *variables]


def _check(result: subprocess.CompletedProcess[str], sources: Sources) -> None:
    if not result.returncode:
        return
    if shortage := _shortage(result.stdout):
        raise ToolchainError(shortage)
    log = paths.cache() / f"{sources.name}.log"
    log.write_text(result.stdout, encoding="utf-8")
    lines = result.stdout.splitlines()
    first = next((n for n, line in enumerate(lines) if "error" in line.lower()), 0)
    raise ToolchainError(
        f"{sources.name}.stan did not compile; the whole output is in {log}."
        + "".join(f"\n{line[:300]}" for line in lines[first : first + 15])
    )


def _shortage(output: str) -> str | None:
    if disk_is_full(output):
        return (
            "The disk filled up while Stan compiled. Make room on the disks that hold "
            f"{paths.cache()} and temporary files, and try again."
        )
    if _NO_MEMORY.search(output):
        return (
            "The computer ran out of memory while Stan compiled, which takes about 2 GB. "
            "Close other programs, and try again."
        )
    return None
