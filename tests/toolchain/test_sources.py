import runpy
import zipfile

import pytest

from irt_core import paths
from irt_core.errors import InputError
from irt_core.toolchain import build
from irt_core.toolchain.sources import read_sources


@pytest.fixture
def stan(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "STAN", tmp_path)
    files = {
        "functions/outer.stan": "#include functions/external.stan\n",
        "functions/external.stan": "real fast(vector x,\n  int n);",
        "functions/whole.stan": 'real f(real x) { print("};"); /* }; */ return x; } // g(x);',
        "kernels/kernels.hpp": '#include "sibling.hpp"',
        "kernels/sibling.hpp": "",
        "kernels/external.hpp": '#include <vector>\n#include "sibling.hpp"\n#include "deeper.hpp"',
        "kernels/deeper.hpp": "",
        "kernels/of_another_program.hpp": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def sources_of(stan, code):
    (stan / "p.stan").write_text(code)
    return read_sources(stan / "p.stan")


@pytest.mark.parametrize("include", ["functions/outer.stan", '"functions/outer.stan"'])
def test_a_function_without_a_body_brings_in_its_kernels(stan, include):
    sources = sources_of(stan, f"// A title\nfunctions {{\n#include {include}\n}}")
    assert set(sources.contents) == {
        "p.stan",
        "functions/outer.stan",
        "functions/external.stan",
        "kernels/kernels.hpp",
        "kernels/sibling.hpp",
        "kernels/external.hpp",
        "kernels/deeper.hpp",
    }


def test_only_files_that_the_program_uses_count(stan):
    code = "functions {\n#include functions/whole.stan\n// #include functions/outer.stan\n}"
    sources = sources_of(stan, code + " data { int n; }")
    assert set(sources.contents) == {"p.stan", "functions/whole.stan"}
    (stan / "kernels/sibling.hpp").write_text("// changed")
    assert sources.unchanged()
    (stan / "functions/whole.stan").write_text("")
    assert not sources.unchanged()


def test_a_missing_include_is_named(stan):
    with pytest.raises(InputError, match=r"gone\.stan"):
        sources_of(stan, "#include functions/gone.stan")


def test_the_main_program_is_compiled_first(stan):
    for name in ("a.stan", "unidimensional.stan"):
        (stan / name).touch()
    assert [path.name for path in build.programs()] == ["unidimensional.stan", "a.stan"]


def test_a_reproduction_file_of_the_release_still_reproduces(tmp_path, capsys):
    with zipfile.ZipFile(paths.ROOT / "tests/store/format_1/reproduction.zip") as archive:
        archive.extractall(tmp_path)
    runpy.run_path(tmp_path / "reproduce.py")
    assert "The fit is reproduced." in capsys.readouterr().out
