from dpk._trees.tree import Tree

FAILED_PARSE: str
NEWICK_ADVICE: str

class Scanner:
    line: int
    allows_empty: bool
    position: int
    last_line: int
    empty_count: int
    def __init__(self, filename: str | None = None) -> None: ...
    def scan(self, block: bytes, start: int, limit: int) -> list[Tree]: ...
    def finish(self) -> None: ...

def describe_stray(text: str) -> str: ...
def parse(text: str) -> Tree: ...
