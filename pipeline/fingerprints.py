"""Fingerprints of the code that a step may run, since DVC doesn't follow imports.

A fingerprint covers whole files: a module, and all that it imports, directly or not. The source
is read and never run, so the result is the same wherever deadpan is installed.
"""

import ast
import os
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

from ..features.storage import make_key

ROOT = Path(__file__).resolve().parents[1]
_KINDS = ROOT / "pipeline" / "heads" / "kinds"


def fingerprint(*starts: Path | str) -> str:
    """Hash the starts, and the code that they may run.

    A start is one of deadpan's modules, as in "pipeline.params", or any file or folder.
    """
    paths = [s if isinstance(s, Path) else _find_module(s) for s in starts]
    installed = list_installed_files()
    if own := set(paths) - set(installed):
        # The user's code can reach any of deadpan's.
        files = [*installed, *list_own_files(own)]
    else:
        imported = _find_imported_files(paths)
        files = [file for file in installed if file in imported]
    # Git on Windows may change line endings.
    return make_key([(file.name, file.read_bytes().replace(b"\r\n", b"\n")) for file in files])


def is_own_kind(kind: object) -> bool:
    """Say whether a head's kind is the path of a file of the user's."""
    return isinstance(kind, str) and kind.endswith(".py")


def find_kind(kind: str) -> Path:
    """Return the file that defines a kind of head, which is imported by its name alone."""
    return Path(kind).expanduser() if is_own_kind(kind) else _KINDS / f"{kind}.py"


def list_kinds() -> list[str]:
    """Name the kinds of head that come with deadpan."""
    return sorted(file.stem for file in _KINDS.glob("[!_]*.py"))


def list_files(path: Path) -> list[Path]:
    """List a file itself, or all that lie under a folder and are not hidden."""
    if not path.is_dir():
        return [path]
    files = []
    for folder, inner, names in os.walk(path):
        inner[:] = [name for name in inner if not name.startswith((".", "__pycache__"))]
        files += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(filter(Path.is_file, files))


def list_installed_files() -> list[Path]:
    """List all of deadpan's code and data that a fingerprint can cover."""
    files = [f for part in ("features", "pipeline", "stages") for f in list_files(ROOT / part)]
    # No step reads the presets or the shipped detectors, and shipping one should rerun nothing.
    unread = set(list_files(ROOT / "pipeline" / "data"))
    return [file for file in files if file not in unread]


def list_own_files(starts: Collection[Path]) -> list[Path]:
    """List the user's files under the starts, and the modules of theirs that those import.

    A module is looked for in the current folder, beside its importer, and in a start's folder.
    """
    folders = {Path.cwd(), *(start for start in starts if start.is_dir())}
    found, waiting = set(), [file for start in starts for file in list_files(start)]
    while waiting:
        if (file := waiting.pop().resolve()) in found or not file.is_file():
            continue
        found.add(file)
        for level, name in _list_imports(file.read_bytes()) if file.suffix == ".py" else ():
            roots = file.parents[level - 1 : level] if level else [file.parent, *folders]
            module = Path(*name.split("."))
            for root in roots:
                waiting.append(root / f"{module}.py")
                waiting += [root / package / "__init__.py" for package in (module, *module.parents)]
    return sorted(found)


def _find_imported_files(modules: list[Path]) -> set[Path]:
    """Find deadpan's modules that these import, and the `data` folders of their packages."""
    found, waiting = set(), list(modules)
    while waiting:
        if (module := waiting.pop()) not in found and module.is_file():
            found.add(module)
            waiting += [module.with_name("__init__.py"), module.parents[1] / "__init__.py"]
            for level, name in _list_imports(module.read_bytes()):
                if level:
                    place = module.parents[level - 1].joinpath(*name.split("."))
                    waiting += [place.with_suffix(".py"), place / "__init__.py"]
    return found.union(*map(list_files, {module.with_name("data") for module in found}))


def _find_module(name: str) -> Path:
    path = ROOT.joinpath(*name.split(".")).with_suffix(".py")
    if not path.is_file():
        raise LookupError(f"deadpan has no module {name}")
    return path


@lru_cache(maxsize=1024)
def _list_imports(source: bytes) -> list[tuple[int, str]]:
    """List all that may be an imported module, by its number of leading dots and its name."""
    imports = []
    for node in _walk(source):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            imports += [(node.level, f"{module}.{a.name}") for a in node.names]
            imports += [(node.level, module)]
    return imports


def _walk(source: bytes) -> Iterator[ast.AST]:
    """Yield the code's nodes, but for those that only a type checker reads."""
    try:
        waiting: list[ast.AST] = [ast.parse(source)]
    except (SyntaxError, ValueError):
        # It imports nothing, and the stage that runs it reports the mistake.
        return
    while waiting:
        yield (node := waiting.pop())
        match node:
            case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                waiting += node.orelse
            case _:
                waiting += ast.iter_child_nodes(node)
