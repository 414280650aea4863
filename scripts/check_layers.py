#!/usr/bin/env python3
"""Fails if an #include points upward in the table of folders in docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

TABLE = Path("docs/architecture.md")
ROW = re.compile(r"^\| `([\w/]+)` \|", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
SUFFIXES = {".cpp", ".def", ".h"}
# These may include anything, and nothing else may include them.
SCAFFOLDING = {"bench", "fuzz", "tests"}


def read_layers(root: Path) -> list[Path]:
    """The table's folders, from the top down."""
    table = (root / TABLE).read_text().partition("| Folder | Job |")[2].partition("\n\n")[0]
    return [Path(folder) for folder in ROW.findall(table)]


def depth_of(file: Path, layers: list[Path]) -> int | None:
    """The row of the innermost folder that holds the file."""
    if SCAFFOLDING.intersection(file.parts):
        return None
    return next((layers.index(folder) for folder in file.parents if folder in layers), None)


def find_sources(root: Path) -> set[Path]:
    trees = (tree for tree in root.iterdir() if tree.is_dir() and not tree.name.startswith((".", "build")))
    return {file.relative_to(root) for tree in trees for file in tree.rglob("*") if file.suffix in SUFFIXES}


def includes_of(root: Path, file: Path, search_path: list[Path], sources: set[Path]) -> Iterator[tuple[int, Path]]:
    """Each of the project's own files that this one includes, with the line's number."""
    for number, line in enumerate((root / file).read_text().splitlines(), start=1):
        if match := INCLUDE.match(line):
            candidates = ((root / folder / match[1]).resolve() for folder in (file.parent, *search_path))
            own = (path.relative_to(root) for path in candidates if path.is_relative_to(root))
            if header := next((path for path in own if path in sources), None):
                yield number, header


def find_faults(root: Path) -> Iterator[str]:
    layers = read_layers(root)
    if not layers:
        yield f"{TABLE}: found no table of folders"
    yield from (f"{TABLE}: there is no folder {layer}" for layer in layers if not (root / layer).is_dir())

    sources = find_sources(root)
    public = {folder for file in sources for folder in file.parents if folder.name == "include"}
    search_path = [Path("libcore"), Path("apps/circlet"), *sorted(public)]
    for file in sorted(file for file in sources if not SCAFFOLDING.intersection(file.parts)):
        depth = depth_of(file, layers)
        if depth is None:
            yield f"{file}: its folder needs a row in {TABLE}"
            continue
        for number, header in includes_of(root, file, search_path, sources):
            header_depth = depth_of(header, layers)
            if header_depth is None or header_depth < depth:
                yield f"{file}:{number}: includes {header}, which is not below {layers[depth]} in {TABLE}"


def main() -> int:
    faults = list(find_faults(Path(__file__).resolve().parent.parent))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
