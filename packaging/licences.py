"""The licences of other people's code in a package."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from portable import STATIC, Target

# A file of each library of which only headers are compiled into the command.
HEADERS = [
    "boost/version.hpp",
    "CL/cl.h",
    "CLI/App.hpp",
    "hwy/highway.h",
    "nlohmann/json.hpp",
    "vulkan/vulkan_core.h",
]
COMMON = Path("/usr/share/common-licenses")
PREFACE = """\
warpt comes with GCC's runtime libraries, under the GPL 3 with the GCC Runtime Library Exception,
and with the following, from Debian. PACKAGE/copyright holds each one's licence, and the texts that
those call /usr/share/common-licenses are in common-licenses/. To get the source of one:
apt-get source SOURCE=VERSION

PACKAGE SOURCE=VERSION FILES
"""


def add_licences(tree: Path, target: Target, carried: Iterable[Path]) -> None:
    """`carried` has the unpacked files that were copied into the tree."""
    listings = {path.name: path.read_text() for path in (target.libraries / "packages").iterdir()}

    def owner(ending: str) -> str:
        return next(name for name, text in listings.items() if f"/{ending}\n" in text)

    linked = {one for name, needs in STATIC.items() for one in (name, *needs.split())}
    compiled = [f"include/{header}" for header in HEADERS] + [f"lib{name}.so" for name in linked]
    files = {owner(ending): ["(compiled in)"] for ending in compiled}
    for path in carried:
        files.setdefault(owner(path.name), []).append(path.name)

    folder = tree / "share/doc/warpt/licences"
    (folder / COMMON.name).mkdir(parents=True, exist_ok=True)
    index = PREFACE
    for package, names in sorted(files.items()):
        index += f"{package} {listings[package].splitlines()[0]} {' '.join(names)}\n"
        text = (target.libraries / "usr/share/doc" / package / "copyright").read_bytes()
        (folder / package).mkdir(exist_ok=True)
        (folder / package / "copyright").write_bytes(text)
        for common in COMMON.iterdir():
            if re.search(rb"common-licenses/" + re.escape(common.name.encode()), text):
                shutil.copyfile(common, folder / COMMON.name / common.name)
    (folder / "README").write_text(index)
