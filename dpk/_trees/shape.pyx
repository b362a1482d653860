"""Helpers for a tree given as each node's parent."""

import operator


def child_lists(list parents not None):
    """Return each node's children, in the order of their numbers."""
    cdef list children = [[] for _ in parents]
    for node, parent in enumerate(parents):
        if parent >= 0:
            (<list>children[parent]).append(node)
    return children


def subtree_sizes(list parents not None):
    """Return the nodes in each subtree, for parents in pre-order. A leaf has 1."""
    cdef list sizes = [1] * len(parents)
    for node in range(len(parents) - 1, 0, -1):
        sizes[parents[node]] += sizes[node]
    return sizes


def pre_order(root, list children not None, kept=None):
    """Return the kept nodes below a root in pre-order, and the place of each one's parent there."""
    cdef list nodes = [], parents = [], pending = [(root, -1)]
    while pending:
        node, parent = pending.pop()
        for child in reversed(<list?>children[node]):
            if kept is None or child in kept:
                pending.append((child, len(nodes)))
        nodes.append(node)
        parents.append(parent)
    return nodes, parents


def with_ancestors(nodes, list parents not None):
    cdef set found = set()
    for node in nodes:
        while node >= 0 and node not in found:
            found.add(node)
            node = parents[node]
    return found


def ordered(given):
    """Return `pre_order` for parents in any order, checking that they describe one tree."""
    try:
        parents = list(map(operator.index, given))
    except TypeError:
        raise TypeError("parents must be integers, with -1 for the root's") from None
    for node, parent in enumerate(parents):
        if not -1 <= parent < len(parents):
            raise ValueError(f"not a tree: node {node} has the parent {parent}, which is no node")
    if not parents:
        return [], []
    if (roots := parents.count(-1)) != 1:
        raise ValueError(f"not a tree: expected one root, with the parent -1, got {roots}")
    nodes, places = pre_order(parents.index(-1), child_lists(parents))
    if len(nodes) < len(parents):
        lost = min(set(range(len(parents))).difference(nodes))
        raise ValueError(f"not a tree: node {lost} is cut off from the root by a cycle")
    return nodes, places
