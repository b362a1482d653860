"""Near-duplicate functions in a code base: near_duplicates.py FOLDER [MIN_SCORE]"""

import ast
import sys
from pathlib import Path

from sklearn.neighbors import radius_neighbors_graph
from weighting import weighted_paths

import dpk

FEWEST_NODES = 40  # short functions are alike by chance


def functions(folder):
    for path in sorted(Path(folder).rglob("*.py")):
        try:
            module = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError) as error:
            print(f"skipped {path}: {error}", file=sys.stderr)
            continue
        for node in ast.walk(module):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                tree = dpk.as_tree(node)
                if tree.size >= FEWEST_NODES:
                    yield f"{path}:{node.lineno} {node.name}", tree


if __name__ == "__main__":
    found = dict(functions(sys.argv[1])) or sys.exit(f"no function of {FEWEST_NODES} nodes or more")
    names, min_score = list(found), float(sys.argv[2]) if len(sys.argv) > 2 else 0.8
    rows = weighted_paths(found.values())
    near = radius_neighbors_graph(rows, 1 - min_score, mode="distance", metric="cosine").tocoo()
    for distance, first, second in sorted(zip(near.data, near.row, near.col, strict=True)):
        if first < second:
            print(f"{1 - distance:.2f}  {names[first]}  {names[second]}")
