"""What changes during a compile keeps its object out of the cache."""

import pytest
from support.compiler import Compiler
from support.harness import link_tree, shell, write


def asking_for(header, condition=""):
    return f'#if {condition}__has_include("{header}")\nint old;\n#else\nint new;\n#endif\n'


def compiler_that_meanwhile(ci, action, source, before=":"):
    """A gcc in whose first compile `action` runs, after the headers were read."""
    script = f"""\
        #!/bin/sh
        case "$*" in *-MD*) [ -e done ] || {{ {before}; }};; esac
        /usr/bin/gcc "$@" || exit
        case "$*" in *-MD*) [ -e done ] || {{ sleep 0.1; touch done; {action}; }};; esac
    """
    old = dict.fromkeys(("f.h", "sub/f.h", "sub/in/f.h", "late/g.h", "late/lib/g.h"), "int old;")
    new = dict.fromkeys(("new/f.h", "new/g.h"), "int new;")
    source = source.replace("PROJECT", str(ci.project))
    ci.write({"f.c": source, "gcc": script, "early/other.h": "", **old, **new})
    compiler = Compiler(ci)
    return lambda: compiler.outcome("ccache", "./gcc", "-Iearly", "-Ilate", "-c", "f.c")


RACES = {
    "edited": ("cp new/f.h f.h", '#include "f.h"'),
    "shadowed": ("cp new/g.h early", "#include <g.h>"),
    "tested and created": ("touch x.h", asking_for("x.h", "!")),
    "tested by full path and created": ("touch x.h", asking_for("PROJECT/x.h", "!")),
    "tested and removed": ("rm f.h", asking_for("f.h")),
    "tested by full path and removed": ("rm f.h", asking_for("PROJECT/f.h")),
    "tested through a macro and removed": (
        "rm sub/f.h",
        '#define NAME "sub/f.h"\n' + asking_for("").replace('""', "NAME"),
    ),
    "tested and its folder removed": ("rm -r sub", asking_for("sub/f.h")),
    "its folder replaced": ("mv late/lib old; mv new late/lib", "#include <lib/g.h>"),
    "a deep folder replaced": ("mv sub/in old; mv new sub/in", '#include "sub/in/f.h"'),
    "include folder replaced": ("mv late old; mv new late", "#include <g.h>"),
    "a deep folder replaced and written into": (
        "mv sub/in old; mv new sub/in; touch sub/in/a.o",
        '#include "sub/in/f.h"',
    ),
    "tested and there for a moment": ("rm x.h", asking_for("x.h"), "touch x.h"),
}


@pytest.mark.parametrize("race", RACES)
def test_a_header_that_changes_during_a_compile_is_not_stored(fake, race):
    outcome = compiler_that_meanwhile(fake, *RACES[race])
    assert [outcome() for _ in range(3)] == ["uncacheable", "miss", "hit"]
    assert "new" in shell("nm", fake.project / "f.o")


def test_a_parallel_build_that_writes_beside_the_headers_is_stored(fake):
    fake.write({"sub/in/port.h": '#define VERSION "1.0"\n#if __has_include(<x.h>)\n#endif\n'})
    source = '#include "sub/in/port.h"\n#include <lib/g.h>\n' + asking_for("x/x.h")
    outcome = compiler_that_meanwhile(
        fake, "touch a.o sub/a.o sub/in/a.o late/a.o late/lib/a.o", source
    )
    assert [outcome() for _ in range(2)] == ["miss", "hit"]


@pytest.mark.parametrize("owner", ["a supplied GCC", "a toolkit in place"])
def test_installed_headers_may_gain_hard_links_during_a_compile(fake, tmp_path, real_root, owner):
    package = write(tmp_path / "package", {"s.h": "int system;"})
    if owner == "a supplied GCC":
        root = write(fake.store / "v1/toolchains/gcc-14", {"other.h": ""})
    else:
        root = link_tree(real_root, tmp_path / "cuda")
        fake.env.update(CUDA_CI_SOURCE="system", CUDA_HOME=root)
    (root / "s.h").hardlink_to(package / "s.h")
    outcome = compiler_that_meanwhile(fake, f"ln {package}/s.h again.h", f'#include "{root}/s.h"')
    assert [outcome() for _ in range(2)] == ["miss", "hit"]


def test_a_header_that_changes_while_its_object_is_being_stored_gives_no_stale_hit(fake):
    fake.write(
        {
            "f.c": '#include "f.h"',
            "f.h": "int old;",
            "compiler": f'#!/bin/sh\n./compiler && echo "int new;" >{fake.project}/f.h\n',
            "racing": f'#!/bin/sh\nshift\nexec /usr/bin/ccache {fake.project}/compiler "$@"\n',
        }
    )
    compiler = Compiler(fake)
    command = (compiler.env["CC"], "-c", "f.c")
    racing = {"CUDA_CI_LAUNCHER_CCACHE": str(fake.project / "racing")}
    assert compiler.outcome(*command, env=racing) == "miss"
    assert "old" in shell("nm", fake.project / "f.o")
    assert [compiler.outcome(*command) for _ in range(2)] == ["miss", "hit"]
    assert "new" in shell("nm", fake.project / "f.o")


def test_a_folder_that_is_swapped_and_swapped_back_during_a_compile_is_noticed(fake):
    swap = "mv sub/in aside; mv new sub/in; mv aside new"
    outcome = compiler_that_meanwhile(fake, swap, '#include "sub/in/f.h"', before=swap)
    assert [outcome() for _ in range(3)] == ["uncacheable", "miss", "hit"]
    assert "old" in shell("nm", fake.project / "f.o")
