"""Generated programs for the example JIT, with much code that runs once.

A library has 28 groups of functions, and each of two applications has 12. Every run passes through
the first 14 of the library's, and the bits of its input choose among the others.
"""

import os
import random
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

ALWAYS, LIBRARY_GROUPS, OWN_GROUPS = 14, 28, 12
OPTIONAL = LIBRARY_GROUPS - ALWAYS + OWN_GROUPS


def random_input(seed: int, groups: int = OPTIONAL // 2) -> int:
    return sum(1 << bit for bit in random.Random(seed).sample(range(OPTIONAL), groups))


INPUTS = {"all": (1 << OPTIONAL) - 1, **{name: random_input(n) for n, name in enumerate("ABCDEF")}}


class Files(NamedTuple):
    library: Path
    editor: Path
    viewer: Path


def _function(name: str, chooser: random.Random) -> str:
    a, b, c, d = (chooser.randrange(3, 1000) for _ in range(4))
    factor = "SCALE" if chooser.random() < 0.05 else a
    return f"""long {name}(long x)
{{
    long table[8], sum = {a};
    for (int i = 0; i < 8; i++) {{
        table[i] = (x * {factor} + i * {b}) % 9973;
    }}
    for (int i = 0; i < 8; i++) {{
        if (table[i] % {c} > table[7 - i] % {d}) {{
            sum += table[i] ^ {d};
        }} else {{
            sum = (sum * {c} + table[(i + {b}) % 8]) % 65521;
        }}
    }}
    return (sum + x) % 1000003;
}}
"""


def _groups(prefix: str, count: int, size: int) -> str:
    """The last function of each group calls the others."""
    chooser = random.Random(prefix)
    text = ""
    for group in range(count):
        names = [f"{prefix}_{group}_{n}" for n in range(size - 1)]
        text += "".join(_function(name, chooser) for name in names)
        calls = "".join(f"    x = {name}(x);\n" for name in names)
        text += f"long {prefix}_{group}(long x)\n{{\n{calls}    return x;\n}}\n"
    return text


def _application(name: str, size: int) -> str:
    groups = [f"library_{n}" for n in range(LIBRARY_GROUPS)]
    groups += [f"{name}_{n}" for n in range(OWN_GROUPS)]
    calls = [f"    x = {group}(x);\n" for group in groups[:ALWAYS]]
    calls += [f"    if (input >> {bit} & 1) {{ x = {group}(x); }}\n"
              for bit, group in enumerate(groups[ALWAYS:])]
    return (_groups(name, OWN_GROUPS, size) +
            f"long start(long input)\n{{\n    long x = input % 1000;\n"
            f"{''.join(calls)}    return x;\n}}\n")


def write(folder: Path, functions_per_group: int = 50) -> Files:
    files = Files(*(folder / f"{name}.c" for name in Files._fields))
    files.library.write_text(_groups("library", LIBRARY_GROUPS, functions_per_group))
    for path in files.editor, files.viewer:
        path.write_text(_application(path.stem, functions_per_group))
    build_module(folder, scale=3)
    return files


def build_module(folder: Path, scale: int) -> None:
    """One function in twenty has its constant compiled in."""
    (folder / "module.c").write_text(f"const long SCALE = {scale};\n")
    subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-shared", "-Wl,--build-id",
                    "module.c", "-o", "module.so"], cwd=folder, check=True)
