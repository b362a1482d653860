"""Does a time contain an event? run.py FOLDER, with TimeML files under train/ and test/."""

import argparse
from functools import cache
from pathlib import Path

from experiment import SPACY_SYSTEMS, SYSTEMS, Data, make_instance, print_table
from timeml import read_pairs

import dpk
from dpk.relations import dependency_path

WINDOW = 5


def tagged_words(tree):
    if tree.depth == 1:
        return [(word, tree.label) for word in tree.leaves()]
    return [pair for child in tree.children for pair in tagged_words(child)]


def flat_features(pair):
    """The features of ClearTK-TimeML (Bethard 2013)."""
    words = tagged_words(pair.tree)
    (_, event_end), (time_start, time_end) = pair.event.span, pair.time.span

    def links(window):
        return [word for word, tag in window if tag in ("TO", "IN") or tag.startswith("VB")]

    return {
        **{name: pair.event.attributes.get(name, "") for name in ("tense", "class")},
        **{name: pair.time.attributes.get(name, "") for name in ("type", "value")},
        "time": [word for word, _ in words[time_start:time_end]],
        "after event": links(words[event_end : event_end + WINDOW]),
        "before time": links(words[max(time_start - WINDOW, 0) : time_start]),
    }


def spacy_parser(name):
    """Return a function from a tree to the same with vectors, and to its words' dependency tree."""
    import spacy

    nlp = spacy.load(name)

    @cache
    def parse(tree):
        doc = nlp(spacy.tokens.Doc(nlp.vocab, tree.leaves()))
        return tree.with_vectors([token.vector for token in doc]), dpk.as_tree(doc)

    return parse


def load(folder, parse):
    data = Data([], [], [])
    for path in sorted(folder.rglob("*.tml")):
        for pair in read_pairs(path):
            # As in the paper's system, a marker gives its order in the text and its type.
            event, time = ("ARG1", "ARG2") if pair.event.span < pair.time.span else ("ARG2", "ARG1")
            labels = f"{event}-EVENT", f"{time}-TIMEX-{pair.time.attributes.get('type')}"
            spans = pair.event.span, pair.time.span
            tree, dependencies = parse(pair.tree) if parse else (pair.tree, None)
            data.instances.append(make_instance(tree, *spans, labels, flat_features(pair)))
            if parse:
                data.instances[-1]["dep"] = dependency_path(dependencies, *spans, labels)
            data.labels.append(pair.relation == "IS_INCLUDED")
            data.documents.append(str(path))
    if not data.instances:
        raise SystemExit(f"found no event and time in one sentence in .tml files under {folder}")
    return data


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--spacy", metavar="MODEL", help="adds vectors and dependency paths")
    arguments = parser.parse_args()
    parse = arguments.spacy and spacy_parser(arguments.spacy)
    train, test = (load(arguments.folder / part, parse) for part in ("train", "test"))
    print_table(train, test, SYSTEMS + SPACY_SYSTEMS * bool(parse))
