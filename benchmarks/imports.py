"""Compare satchel's Python import edges with grimp's.

    python benchmarks/imports.py DIR PACKAGE

DIR is the folder that holds the package, inside a project. grimp comes with import-linter, in
the dev group. The exit status is 1 if grimp has an edge that satchel lacks.
"""

import argparse
import sys
from pathlib import Path

import grimp

from satchel.actions.project import open_project


def grimp_edges(folder: Path, package: str) -> tuple[set[str], set[tuple[str, str]]]:
    """Return the modules that grimp sees, and the edges between them."""
    sys.path.insert(0, str(folder))
    graph = grimp.build_graph(package, cache_dir=None)
    edges = {
        (module, target)
        for module in graph.modules
        for target in graph.find_modules_directly_imported_by(module)
        if target != module
    }
    return graph.modules, edges


def satchel_edges(folder: Path, modules: set[str]) -> dict[tuple[str, str], str]:
    """Return satchel's edges between those modules, each with the line that it comes from."""
    project = open_project(folder)
    names = {}
    for path in project.index.paths:
        if (file := project.root / path).is_relative_to(folder) and file.suffix == ".py":
            name = ".".join(file.relative_to(folder).with_suffix("").parts)
            names[path] = name.removesuffix(".__init__")
    return {
        (names[path], names[edge.target]): str(edge)
        for path in names
        for edge in project.index.imports(path)
        if names[path] in modules and names.get(edge.target) in modules
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("package", metavar="PACKAGE")
    args = parser.parse_args()
    modules, theirs = grimp_edges(args.folder.resolve(), args.package)
    ours = satchel_edges(args.folder.resolve(), modules)
    print(f"{len(modules)} modules; grimp has {len(theirs)} edges, satchel {len(ours)}")
    print(f"in both: {len(theirs & ours.keys())}")
    for source, target in sorted(theirs - ours.keys()):
        print(f"only grimp: {source} imports {target}")
    for edge in sorted(ours.keys() - theirs):
        print(f"only satchel: {ours[edge]}")
    return 1 if theirs - ours.keys() else 0


if __name__ == "__main__":
    sys.exit(main())
