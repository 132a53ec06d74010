"""`make lint`: checks style, types, import rules, the manual, and C and C++ with gcc and clang-tidy.

Command-line arguments select the checks to run. The default is all of them.
"""

import ast
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import litex

from liteseal.firmware.toolchain.gcc import build_gcc_command
from liteseal.firmware.toolchain.library import build_headers, build_library
from liteseal.firmware.toolchain.newlib import get_newlib
from liteseal.soc.address_map import INTERRUPTS
from liteseal.support import tools
from liteseal.support.host_compiler import HOST_CXX_FLAGS, WARNING_FLAGS

ROOT = Path(__file__).resolve().parent.parent

# Maps each layer to the one below it. A layer may import every lower layer, and `support`.
LOWER_LAYER = {
    "cores": None,
    "soc": "cores",
    "firmware": "soc",
    "boards": "firmware",
    "sim": "firmware",
    "benchmarks": "sim",
    "attacks": "benchmarks",
}
LITEX_PACKAGES = ("litex", "litedram", "liteeth", "litespi", "litex_boards", "migen")
LITEX_FREE_PATHS = ("cores", "liteseal/support", "soc/config.py", "soc/processor.py", "soc/fpga")
# LiteX's public API. Everything else is internal, and only the adapter may import it. Ruff's rule SLF001
# enforces the same for private attributes.
PUBLIC_LITEX = re.compile(
    r"""migen\.(?!fhdl$)\w+
    | litex\.gen\.(genlib\..+|(?!fhdl$)\w+)
    | litex\.soc\.(interconnect|cores(?!\.cpu\b))\..+
    | litex\.soc\.integration\.(soc\.SoCRegion|soc_core\.SoCCore)
    | litex\.build\.generic_platform\..+
    | litedram\.(common|modules|phy|frontend)\b.*
    | litex_boards\..+""",
    re.VERBOSE,
)
LITEX_INTERNALS_ALLOWED_PATHS = ("soc/adapter", "tests", "examples", ".ci")
# C files that need generated tables, or musl. Their own tests compile them with the same warnings.
SEPARATELY_COMPILED = (
    ":!benchmarks/workloads",
    ":!benchmarks/memory_bound",
    ":!benchmarks/ports",
    ":!*/guest/*",
)


def list_files(*patterns: str) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    names = tools.run_command(command, cwd=ROOT).stdout.split("\0")
    return [Path(name) for name in names if (ROOT / name).is_file()]


def run_check(*command: str | Path, cwd: Path = ROOT) -> bool:
    return subprocess.run(command, cwd=cwd).returncode == 0


def check_style() -> bool:
    ruff = (sys.executable, "-m", "ruff")
    return all(
        [run_check(*ruff, "check", "--quiet", "."), run_check(*ruff, "format", "--quiet", "--check", ".")]
    )


def check_types() -> bool:
    """Run mypy on a symlink tree laid out as the package, since mypy ignores setup.py's `package_dir`."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        package = Path(temporary_directory) / "liteseal"
        package.mkdir()
        for target in [*(ROOT / "liteseal").iterdir(), *(ROOT / layer for layer in LOWER_LAYER)]:
            (package / target.name).symlink_to(target)
        options = ("--config-file", ROOT / "pyproject.toml", "--cache-dir", ROOT / ".mypy_cache")
        return run_check(
            sys.executable, "-m", "mypy", *options, "-p", "liteseal", cwd=Path(temporary_directory)
        )


def iter_imports(path: Path) -> Iterator[tuple[int, str]]:
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            yield from ((node.lineno, f"{module}.{alias.name}") for alias in node.names)


def find_import_violation(path: Path, module: str) -> str | None:
    layer = "support" if path.parts[:2] == ("liteseal", "support") else path.parts[0]
    package, _, inner = module.partition(".")
    if not package or package in LOWER_LAYER:
        return "import the project only as liteseal.*"
    if package in LITEX_PACKAGES and any(map(path.is_relative_to, LITEX_FREE_PATHS)):
        return "this file must not import LiteX"
    is_internal = package in LITEX_PACKAGES and not PUBLIC_LITEX.fullmatch(module)
    if is_internal and not any(map(path.is_relative_to, LITEX_INTERNALS_ALLOWED_PATHS)):
        return "import LiteX internals only through liteseal.soc.adapter"
    if package != "liteseal" or (layer not in LOWER_LAYER and layer != "support"):
        return None
    allowed, lower = ["support"], layer
    while lower in LOWER_LAYER:
        allowed.append(lower)
        lower = LOWER_LAYER[lower] or ""
    return None if inner.partition(".")[0] in allowed else f"{layer} may import only {', '.join(allowed)}"


def check_imports() -> bool:
    violations = [
        f"{path}:{line}: {module}: {reason}"
        for path in list_files("*.py")
        for line, module in iter_imports(path)
        if (reason := find_import_violation(path, module))
    ]
    print(*violations, sep="\n", end="\n" * bool(violations))
    return not violations


def prepare_litex_includes(temporary_directory: Path) -> list[str]:
    """Write stubs of a SoC's generated headers, and return gcc's include options for LiteX's libraries."""
    (temporary_directory / "generated").mkdir()
    (temporary_directory / "generated" / "csr.h").touch()
    (temporary_directory / "generated" / "soc.h").write_text(f"#define SEAL_INTERRUPT {INTERRUPTS['seal']}\n")
    return [
        "-Isoc/cpu",
        f"-I{temporary_directory}",
        "-isystem",
        str(Path(litex.__path__[0], "soc", "software")),
    ]


def check_c_file(path: Path) -> bool:
    with tempfile.TemporaryDirectory() as temporary_directory:
        includes = []
        if path.parts[0] == "tests":
            includes = ["-iquote", "firmware/crypto"]
        elif path.parts[:2] == ("examples", "dropin"):
            includes = prepare_litex_includes(Path(temporary_directory))
        return run_check(
            *build_gcc_command(["-O2", *WARNING_FLAGS, *includes, "-S", str(path), "-o", "/dev/null"])
        )


@cache
def get_host_flags() -> list[str]:
    private_headers = list_files("*.h", ":!firmware/include", ":!*/guest/*")
    includes = sorted({f"-I{header.parent}" for header in private_headers})
    return [*HOST_CXX_FLAGS, *includes, f"-idirafter{build_headers()}"]


def includes_generated_header(path: Path) -> bool:
    """Return whether the C++ file `path` needs Verilator's output. It is checked when its model is built."""
    command = [tools.HOST_CXX.require(), *get_host_flags(), path, "-MM", "-MG"]
    dependencies = tools.run_command(command, cwd=ROOT).stdout.split()[1:]
    return not all(name == "\\" or (ROOT / name).exists() for name in dependencies)


def check_cxx_file(path: Path) -> bool:
    return includes_generated_header(path) or run_check(
        tools.HOST_CXX.require(), *get_host_flags(), path, "-fsyntax-only"
    )


def check_in_parallel(check: Callable[[Path], bool], paths: list[Path]) -> bool:
    build_library()  # Build it once, before the worker threads need it.
    with ThreadPoolExecutor(tools.get_job_count()) as pool:
        return all([*pool.map(check, paths)])


def check_warnings() -> bool:
    return all(
        [
            check_in_parallel(check_c_file, list_files("*.c", *SEPARATELY_COMPILED)),
            check_in_parallel(check_cxx_file, list_files("*.cpp")),
        ]
    )


def run_clang_tidy(path: Path) -> bool:
    if path.suffix == ".c":
        includes = [f"-isystem{directory}" for directory in (build_headers(), get_newlib().include)]
        flags = ["--target=riscv32-unknown-elf", "-march=rv32im", "-std=gnu17", *includes]
        flags += ["-iquote", "firmware/crypto"]
    elif includes_generated_header(path):
        return True
    else:
        libgcc = tools.run_command([tools.HOST_CXX.require(), "-print-libgcc-file-name"]).stdout.strip()
        flags = [f"--gcc-install-dir={Path(libgcc).parent}", *get_host_flags()]
    # The header filter selects the new headers among those that `path` includes.
    headers = "|".join(re.escape(header.name) for header in list_tidy_files("*.h"))
    return run_check("clang-tidy-22", "--quiet", f"--header-filter=/({headers})$", path, "--", *flags, "-w")


def list_tidy_files(*patterns: str) -> list[Path]:
    exempt = (ROOT / ".ci/tidy-exempt.txt").read_text().splitlines()
    return [
        path
        for path in list_files(*patterns, *SEPARATELY_COMPILED, ":!tests/released/stored")
        if str(path) not in exempt
    ]


def check_tidy() -> bool:
    return check_in_parallel(run_clang_tidy, list_tidy_files("*.c", "*.cpp"))


def check_docs() -> bool:
    """Build the site. Sphinx warns about broken links, and about pages that index.md does not list."""
    options = ("--quiet", "--fresh-env", "--nitpicky", "--fail-on-warning")
    return run_check(sys.executable, "-m", "sphinx", *options, "docs", "build/docs")


CHECKS = {
    "style": check_style,
    "imports": check_imports,
    "types": check_types,
    "docs": check_docs,
    "warnings": check_warnings,
    "tidy": check_tidy,
}

if __name__ == "__main__":
    selected = sys.argv[1:] or list(CHECKS)
    if unknown := [name for name in selected if name not in CHECKS]:
        sys.exit(f"error: unknown check {unknown[0]!r}: must be one of {', '.join(CHECKS)}")
    failed = [name for name in selected if not CHECKS[name]()]
    sys.exit(f"lint failed: {', '.join(failed)}" if failed else 0)
