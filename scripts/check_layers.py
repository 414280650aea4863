#!/usr/bin/env python3
"""Fails if an #include points upward in the table of folders in docs/architecture.md.

Also if a library spells a flag, which is a front end's job, or if a message names a setting wrongly.
"""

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

LIBRARIES = {"libcore", "libcirclet"}
SETTINGS = Path("libcore/settings")
COMPLETIONS = Path("completions/circlet.bash")  # generated from the declarations, so it has every flag
STRING = r'"(?:\\.|[^"\\\n])*"'
# A comment, a character, adjacent strings, or a parenthesis with the name before it.
TOKEN = re.compile(rf"//.*|'(?:\\.|[^'\\\n])'|{STRING}(?:\s*{STRING})*|\w*\(|\)")
FLAG = re.compile(r'(?<![\w-])--[a-z][a-z-]+|(?<=[ "])-o(?=[ "])')
MARK = re.compile(r'(?<!")@([a-z]\w*)|"@([a-z]\w*)(?!\w*")')
# The calls whose format may hold "@key". Anywhere else the mark would be printed.
COMPOSERS = {"CODE(", "compose(", "fail(", "require(", "warn_of_odd_data("}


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


def naming_faults(text: str, keys: set[str]) -> Iterator[tuple[int, str]]:
    """Flags, unknown keys, and marks outside a message's format, each with its offset."""
    calls: list[str] = []
    for token in TOKEN.finditer(text):
        word = token[0]
        if word.startswith(("//", '"')):
            yield from ((token.start(), f"spells {flag}; name the setting by its key") for flag in FLAG.findall(word))
        if word.startswith('"'):
            call = calls[-1] if calls else ""
            marked = [match[1] or match[2] for match in MARK.finditer(word)]
            if marked and call not in COMPOSERS:
                yield token.start(), f"@{marked[0]} would be printed as it stands; make it the format of compose()"
            named = [word.strip('"')] if call == "naming(" else marked
            yield from ((token.start(), f"there is no setting {key}") for key in named if key not in keys)
            if calls and call != "CODE(":
                calls[-1] = call if call == "naming(" else ""  # later strings are arguments
        elif word == ")":
            del calls[-1:]
        elif word.endswith("(") and not word.startswith("//"):
            calls.append(word)


def find_naming_faults(root: Path, sources: set[Path]) -> Iterator[str]:
    flags = re.findall(r"(?<![\w-])--?([a-z][a-z0-9-]*)", (root / COMPLETIONS).read_text())
    keys = {flag.replace("-", "_") for flag in flags}
    for file in sorted(sources):
        if file.parts[0] in LIBRARIES and "tests" not in file.parts and SETTINGS not in file.parents:
            text = (root / file).read_text()
            for offset, fault in naming_faults(text, keys):
                line = text.count("\n", 0, offset) + 1
                yield f"{file}:{line}: {fault}"


def find_faults(root: Path) -> Iterator[str]:
    layers = read_layers(root)
    if not layers:
        yield f"{TABLE}: found no table of folders"
    yield from (f"{TABLE}: there is no folder {layer}" for layer in layers if not (root / layer).is_dir())

    sources = find_sources(root)
    yield from find_naming_faults(root, sources)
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
