"""TimeML documents with their parses, as same-sentence pairs of an event and a time."""

from itertools import product
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import dpk
from dpk.relations import leaf_offsets

INVERSES = dict(
    pair[::step]
    for pair in [
        ("BEFORE", "AFTER"),
        ("IBEFORE", "IAFTER"),
        ("INCLUDES", "IS_INCLUDED"),
        ("BEGINS", "BEGUN_BY"),
        ("ENDS", "ENDED_BY"),
        ("DURING", "DURING_INV"),
    ]
    for step in (1, -1)
)


class Mention(NamedTuple):
    id: str
    span: tuple[int, int]  # in leaves
    attributes: dict[str, str]


class Pair(NamedTuple):
    sentence: int
    tree: dpk.Tree
    event: Mention
    time: Mention
    relation: str | None  # read from the event to the time


def _flatten(element, start, found):
    """Return an element's text, and list each annotation in it with its characters."""
    text = element.text or ""
    for child in element:
        at = start + len(text)
        inner = _flatten(child, at, found)
        found.append((child, at, at + len(inner)))
        text += inner + (child.tail or "")
    return text


def _links(root):
    """Return each event's instance attributes, and the relation of each event and time."""
    instances, events, relations = {}, {}, {}
    for instance in root.iter("MAKEINSTANCE"):
        instances.setdefault(instance.get("eventID"), instance.attrib)
        events[instance.get("eiid")] = instance.get("eventID")
    for link in root.iter("TLINK"):
        kind = link.get("relType")
        if link.get("eventInstanceID") and link.get("relatedToTime"):
            key = events.get(link.get("eventInstanceID")), link.get("relatedToTime")
            relations.setdefault(key, kind)
        elif link.get("timeID") and link.get("relatedToEventInstance"):
            key = events.get(link.get("relatedToEventInstance")), link.get("timeID")
            relations.setdefault(key, INVERSES.get(kind, kind))
    return instances, relations


def read_pairs(path):
    """Yield the pairs of DOC.tml, given DOC.parse with a tree for each sentence of its TEXT."""
    root, annotations = ElementTree.parse(path).getroot(), []
    text = _flatten(root.find("TEXT"), 0, annotations)
    instances, relations = _links(root)
    position = 0
    for number, tree in enumerate(dpk.read(Path(path).with_suffix(".parse"))):
        try:
            offsets = leaf_offsets(tree, text, start=position)
        except ValueError as error:
            raise ValueError(f"{path}, sentence {number}: {error}") from None
        position = offsets[-1][1] if offsets else position
        events, times = [], []
        for element, start, end in annotations:
            leaves = [i for i, (a, b) in enumerate(offsets) if max(a, start) < min(b, end)]
            if leaves and element.tag == "EVENT":
                attributes = {**instances.get(element.get("eid"), {}), **element.attrib}
                events.append(Mention(element.get("eid"), (leaves[0], leaves[-1] + 1), attributes))
            elif leaves and element.tag == "TIMEX3":
                times.append(
                    Mention(element.get("tid"), (leaves[0], leaves[-1] + 1), element.attrib)
                )
        for event, time in product(events, times):
            yield Pair(number, tree, event, time, relations.get((event.id, time.id)))
