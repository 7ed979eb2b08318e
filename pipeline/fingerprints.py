"""Fingerprints of the code that a step may run, since DVC doesn't follow imports.

A fingerprint covers whole files: a module, and all that it imports, directly or not. The source
is read and never run, so the result is the same wherever deadpan is installed.
"""

import ast
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from ..features.storage import make_key

ROOT = Path(__file__).resolve().parents[1]
_KINDS = ROOT / "pipeline" / "heads" / "kinds"


def fingerprint(*starts: Path | str) -> str:
    """Hash the code that the starts may run, and the files that it may read.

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


def list_own_files(starts: Iterable[Path]) -> list[Path]:
    """List the user's files that the starts may import or open.

    Every imported name and every string in their code is tried as a module, a file and a folder.
    It is looked for in the current folder, beside and above the code, and in the folders so found.
    """
    files = {file.resolve() for start in starts for file in list_files(start)}
    folders = {Path.cwd()}
    while True:
        sources = [file for file in files if file.suffix == ".py"]
        names = {name for source in sources for name in _list_names(source.read_bytes())}
        folders |= {folder for source in sources for folder in source.parents[:2]}
        places = [folder / os.path.expanduser(name) for folder in folders for name in names]
        found = {place.resolve() for place in places if os.access(place, os.R_OK)}
        new_files, new_folders = set(filter(Path.is_file, found)), set(filter(Path.is_dir, found))
        if new_files <= files and new_folders <= folders:
            return sorted(files)
        files, folders = files | new_files, folders | new_folders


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


def _list_names(source: bytes) -> set[str]:
    """List the names of the files and folders that some code may mean."""
    constants = [node.value for node in _walk(source) if isinstance(node, ast.Constant)]
    strings = {text for text in constants if isinstance(text, str) and text.isprintable()}
    imported = [name.split(".") for _, name in _list_imports(source)]
    modules = {part for parts in imported if parts[0] != "deadpan" for part in parts if part}
    packages = {f"{module}/__init__.py" for module in modules}
    # A string may be a module's name too, as in `import_module("helpers.words")`.
    stems = modules | {text.replace(".", "/") for text in strings}
    return strings | modules | packages | {f"{stem}.py" for stem in stems}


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
