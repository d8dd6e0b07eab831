"""Builds a warpt that needs nothing of its host but glibc 2.28, for x86-64 or aarch64."""

import os
import platform
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from host import REPOSITORY, output

GLIBC = "2.28"
# Debian's and OCI's names for each CPU.
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
# The libraries that are linked into the command, each with the others that it needs.
STATIC = {
    "archive": "nettle acl lzma zstd lz4 bz2 z",
    "fmt": "",
    "hwloc": "",
    "ncursesw": "tinfo",
    "pugixml": "",
    "simdjson": "",
    "sqlite3": "",
    "tinfo": "",
    "tomlplusplus": "",
    "uring": "",
    "utf8proc": "",
    "yaml-cpp": "",
    "zstd": "",
}


@dataclass(frozen=True)
class Target:
    work: Path
    cpu: str

    @property
    def architecture(self) -> str:
        return ARCHITECTURES[self.cpu]

    @property
    def toolchain(self) -> Path:
        return self.work / "toolchain"

    @property
    def sysroot(self) -> Path:
        """glibc 2.28, as RHEL 8 has it."""
        return self.toolchain / f"{self.cpu}-conda-linux-gnu/sysroot"

    @property
    def libraries(self) -> Path:
        return self.work / self.cpu / "libraries"

    @property
    def build(self) -> Path:
        return self.work / self.cpu / "build"

    def tool(self, name: str) -> Path:
        return self.toolchain / f"bin/{self.cpu}-conda-linux-gnu-{name}"

    def library_files(self, pattern: str) -> list[Path]:
        folders = (self.libraries / lib / f"{self.cpu}-linux-gnu" for lib in ("usr/lib", "lib"))
        return [path for folder in folders for path in sorted(folder.glob(pattern))]


def _install_toolchain(folder: Path) -> None:
    wanted, installed = REPOSITORY / "packaging/toolchain.yml", folder / "toolchain.yml"
    if installed.exists() and installed.read_text() == wanted.read_text():
        return
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not conda:
        raise SystemExit(
            "The packages' compilers are conda-forge's: put micromamba or conda on PATH."
        )
    shutil.rmtree(folder, ignore_errors=True)
    output(conda, "env", "create", "--quiet", "--yes", "--prefix", folder, "--file", wanted)
    shutil.copyfile(wanted, installed)


def _compile_library(target: Target, name: str, source: Path, *options: str) -> None:
    compiled = target.libraries / "static" / f"{name}.o"
    headers = ("-isystem", target.libraries / "usr/include")
    common = ("-c", "-O2", "-DNDEBUG", "-fPIC", "-ffunction-sections", "-fdata-sections", "-w")
    output(target.tool("gcc"), *common, *headers, *options, source, "-o", compiled)
    output(target.tool("ar"), "rcs", compiled.with_name(f"lib{name}.a"), compiled)


def _make_static(target: Target) -> None:
    """Makes the unpacked libraries link statically, by the names that the build knows them by."""
    static, sources = target.libraries / "static", target.libraries / "src"
    done = static / "done"
    if done.exists() and done.stat().st_mtime > (target.libraries / "unpacked").stat().st_mtime:
        return
    shutil.rmtree(static, ignore_errors=True)
    static.mkdir()
    for archive in target.library_files("*.a"):
        (static / archive.name).symlink_to(os.path.relpath(archive, static))
    toml = static / "toml.cpp"
    toml.write_text("#define TOML_IMPLEMENTATION\n#include <toml++/toml.h>\n")
    _compile_library(target, "tomlplusplus", toml, "-std=c++20", "-DTOML_HEADER_ONLY=0")
    _compile_library(target, "fmt", sources / "fmtlib/src/format.cc", "-std=c++20")
    simdjson = sources / "simdjson/singleheader/simdjson.cpp"
    _compile_library(target, "simdjson", simdjson, "-std=c++20", "-DSIMDJSON_THREADS_ENABLED=1")
    _compile_library(target, "missing", REPOSITORY / "packaging/missing_functions.c")
    # The linker takes a text file in a library's place as a list of what to link instead.
    for name, needs in STATIC.items():
        archives = " ".join(f"-l:lib{one}.a" for one in (name, *needs.split(), "missing"))
        # The spare libcurl needs the real libzstd.so.1.
        pattern = "libzstd.so" if name == "zstd" else f"lib{name}.so*"
        for shared in (static / f"lib{name}.so", *target.library_files(pattern)):
            shared.unlink(missing_ok=True)
            shared.write_text(f"GROUP({archives} -lm -ldl -lpthread)\n")
    done.touch()


def build(target: Target, jobs: int) -> None:
    _install_toolchain(target.toolchain)
    output(REPOSITORY / "scripts/unpack-libraries", target.architecture, target.libraries)
    _make_static(target)
    variables = os.environ | {
        "WARPT_CPU": target.cpu,
        "WARPT_TOOLCHAIN": str(target.toolchain),
        "WARPT_LIBRARIES": str(target.libraries),
    }
    native = target.cpu == platform.machine()
    emulator = "env" if native else f"qemu-{target.cpu};-L;{target.sysroot}"
    configure: list[str | Path] = ["cmake", "-S", REPOSITORY, "-B", target.build, "-G", "Ninja"]
    configure += ["--toolchain", REPOSITORY / "cmake/toolchains/portable.cmake"]
    output(*configure, f"-DCMAKE_CROSSCOMPILING_EMULATOR={emulator}", env=variables)
    command = ["cmake", "--build", str(target.build), "-j", str(jobs), "--target", "warpt"]
    if subprocess.run(command, env=variables).returncode:
        raise SystemExit(f"the build for {target.cpu} failed")
