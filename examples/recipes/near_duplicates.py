"""Near-duplicate functions in a code base: near_duplicates.py FOLDER LANGUAGE SUFFIX [MIN_SCORE]

For example, ``near_duplicates.py src java .java``. It needs tree-sitter and tree-sitter-java.
"""

import importlib
import re
import sys
from pathlib import Path

from tree_sitter import Language, Parser

import dpk

FEWEST_NODES = 60  # short functions are alike by chance
# What grammars call a function. Add to this if yours has another name.
FUNCTION = re.compile(r"(function|method|constructor)(_(definition|declaration|item|expression))?")


def make_parser(language):
    grammar = importlib.import_module(f"tree_sitter_{language}")
    find = getattr(grammar, "language", None) or getattr(grammar, f"language_{language}")
    return Parser(Language(find()))


def functions(root):
    """Yield the outermost functions, since one inside another would match it."""
    pending = [root]
    while pending:
        node = pending.pop()
        if FUNCTION.fullmatch(node.type) or node.type == "arrow_function":
            yield dpk.as_tree(node)
        else:
            pending += reversed(node.named_children)


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    folder, parser, suffix = Path(sys.argv[1]), make_parser(sys.argv[2]), sys.argv[3]
    found = {}
    for path in sorted(filter(Path.is_file, folder.rglob(f"*{suffix}"))):
        for tree in functions(parser.parse(path.read_bytes()).root_node):
            if tree.size >= FEWEST_NODES:
                found[len(found), "{}:{}-{}".format(path, *tree.lines[0])] = tree
    places = [place for _, place in found]
    index = dpk.Index(found.values(), weighting="tfidf")
    first, second, scores = index.pairs(float(sys.argv[4]) if len(sys.argv) > 4 else 0.6)
    for pair in (-scores).argsort(kind="stable"):
        print(f"{scores[pair]:.2f}  {places[first[pair]]}  {places[second[pair]]}")
