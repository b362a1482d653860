from hypothesis import strategies as st

from reference import built, nodes


def plain_trees(labels="AB", words="abA", max_leaves=7, max_nodes=14):
    """Small trees with many matches. By default one word is spelled like a label."""
    return st.recursive(
        st.tuples(st.sampled_from(words)),
        lambda below: st.builds(
            lambda label, children: (label, *children),
            st.sampled_from(labels),
            st.lists(below, min_size=1, max_size=5),
        ),
        max_leaves=max_leaves,
    ).filter(lambda tree: len(nodes(tree)) <= max_nodes)


trees = plain_trees(max_leaves=15, max_nodes=60).map(built)
