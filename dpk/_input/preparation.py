"""How the command reads and cleans trees. A model keeps this, so that new trees match its own."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from dpk._input.coerce import as_tree, is_tree
from dpk._input.dependencies import Tags, Words
from dpk._input.formats.marked import Absent
from dpk._input.formats.source import Options
from dpk._input.frames import records
from dpk._support.errors import each_row
from dpk._trees.tree import Tree, notes_of


class Preparation(NamedTuple):
    view: str | None = None
    label: str | None = None
    words: Words = "form"
    tags: Tags = None
    clean: bool = False
    no_words: bool = False
    dependency_view: str | None = None  # of the training trees, if they were dependency trees
    features: tuple[str, ...] = ()  # the views of a row that hold feature vectors
    vectors: tuple[str, str] | None = None  # the file of word vectors, and the mark of its content

    def options(self) -> Options:
        return Options(self.view, self.label, None if self.no_words else self.words, self.tags)

    def tree(self, tree: Tree) -> Tree:
        view = notes_of(tree).view
        if view and self.dependency_view and view != self.dependency_view:
            raise ValueError(
                f"the model was trained on the {self.dependency_view} view, not {view}"
            )
        tree = tree.cleaned() if self.clean else tree
        return tree.without_words() if self.no_words else tree

    def instance(self, row: Any) -> Any:
        """Turn a tree, or a dict of views, into what the model's kernel takes."""
        views: Mapping[str, Any] = {}
        if isinstance(row, Mapping):
            names = [name for name in row if is_tree(row[name]) and not isinstance(row[name], str)]
            name = self.view if self.view in row else next(iter(names or row), None)
            views, row = row, row.get(name)
        tree = self.tree(as_tree(row))
        if not self.features:
            return tree
        return {"tree": tree, **{name: views.get(name, Absent()) for name in self.features}}

    def apply(self, rows: Iterable[Any]) -> Any:
        return rows if is_tree(rows) else each_row(self.instance, records(rows))
