"""The files that a Stan program is built from."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from irt_core import paths
from irt_core.errors import InputError

HEADER = "kernels/kernels.hpp"
# Version 0.1.0's reproduction files carry these, by digest. They take other data than the engine
# now writes, so today's program for the same models stands in.
_SUPERSEDED = {
    "b12c41bf46666318": "unidimensional.stan",
    "0e6cbe0140bef7a9": "multidimensional.stan",
}

_COMMENT_OR_STRING = re.compile(r'//[^\n]*|/\*.*?\*/|(?<!#include )"[^"\n]*"', re.DOTALL)
_INCLUDE = re.compile(r'#include\s+["<]?([^\s">]+)[">]?')
_KERNEL_INCLUDE = re.compile(r'^#include "([^"/]+)"', re.MULTILINE)


@dataclass(frozen=True)
class Sources:
    name: str
    # By the path that the compiler knows them under. Read once, so what is hashed is what is built.
    contents: dict[str, bytes]
    # Where each came from, with its time of change and size just before it was read.
    stamps: dict[Path, tuple[int, int]]

    @property
    def uses_kernels(self) -> bool:
        return HEADER in self.contents

    @property
    def user_header(self) -> str:
        return "".join(f'#include "{name}"\n' for name in self.contents if name.endswith(".hpp"))

    def digest(self, *more: object) -> str:
        described = repr((sorted(self.contents.items()), *more))
        return hashlib.sha256(described.encode()).hexdigest()[:16]

    def unchanged(self) -> bool:
        try:
            return all(_stamp(path) == stamp for path, stamp in self.stamps.items())
        except OSError:
            return False


def read_sources(program: Path) -> Sources:
    """Includes start at stan/, or at the folder of a copy that has brought its own kernels."""
    sources = Sources(program.stem, {}, {})
    root = program.parent if (program.parent / HEADER).exists() else paths.STAN

    def read(name: str, path: Path) -> bytes:
        if not path.is_file():
            raise InputError(f"The Stan program {program.name} needs {path}, which is missing.")
        sources.stamps[path] = _stamp(path)
        sources.contents[name] = path.read_bytes()
        return sources.contents[name]

    def expanded(name: str, path: Path) -> str:
        if name in sources.contents:
            return ""
        code = _COMMENT_OR_STRING.sub(" ", read(name, path).decode())
        return _INCLUDE.sub(lambda include: expanded(include[1], root / include[1]), code)

    if _declares_external_function(expanded(program.name, program)):
        # Only its own kernels, so that a change to another program's does not rebuild it.
        paired = (f"kernels/{Path(name).stem}.hpp" for name in sources.contents)
        wanted = [HEADER, *(name for name in paired if (root / name).exists())]
        for name in wanted:
            if name not in sources.contents:
                included = _KERNEL_INCLUDE.findall(read(name, root / name).decode())
                wanted += (f"kernels/{header}" for header in included)
    if successor := _SUPERSEDED.get(sources.digest()):
        return read_sources(paths.STAN / successor)
    return sources


def _declares_external_function(code: str) -> bool:
    """Directly inside the functions block, only a declaration without a body has a semicolon."""
    block = re.match(r"\s*functions\s*\{", code)
    depth = 1
    for sign in re.findall(r"[{};]", code[block.end() :] if block else ""):
        if sign == ";" and depth == 1:
            return True
        depth += (sign == "{") - (sign == "}")
        if depth == 0:
            break
    return False


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size
