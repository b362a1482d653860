"""Smoothed kernels on KeLP's question files: vectors.py TRAIN TEST [--static FILE.npz]

The .npz file has the arrays ``labels`` and ``vectors``. Without it, each token gets its vector from
the transformer all-MiniLM-L6-v2, which needs onnxruntime and transformers, but not torch.
"""

import argparse
from difflib import SequenceMatcher

import numpy as np
from tuning import HEADER, print_row

import dpk

LEMMAS = {"is": "be", "are": "be", "was": "be", "were": "be", "'s": "be", "did": "do"}


def words_of(tree):
    labels = tree.to_arrays()[0]
    return [labels[node] for node in tree.word_nodes()]


def transformer(name="Xenova/all-MiniLM-L6-v2"):
    """Return a function from a row to its words' vectors."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(name)
    session = InferenceSession(hf_hub_download(name, "onnx/model.onnx"))

    def embed(row):
        tokens = row["quest"].lower().split()
        pieces = tokenizer(tokens, is_split_into_words=True, return_tensors="np")
        states, owners = session.run(None, dict(pieces))[0][0], np.array(pieces.word_ids())
        return [states[owners == place].sum(axis=0) for place in align(row["lct"], tokens)]

    return embed


def align(tree, tokens):
    """The tree has lemmas, and leaves some tokens out. Give each word the token most like it."""
    place = -1
    for word in words_of(tree):
        lemma = word.removeprefix("LEX##").rpartition("::")[0]
        likeness = [SequenceMatcher(None, lemma, LEMMAS.get(x, x)).ratio() for x in tokens]
        place = max(range(len(tokens)), key=lambda i, at=place: (likeness[i], -abs(i - at - 1)))
        yield place


def static(path):
    with np.load(path) as file:
        table = dict(zip(file["labels"].tolist(), file["vectors"], strict=True))
    zeros = np.zeros_like(next(iter(table.values())))
    return lambda row: [table.get(word, zeros) for word in words_of(row["lct"])]


def load(path, embed):
    rows, labels = dpk.read_examples(path)
    vectors = [np.array(embed(row), float) for row in rows]
    trees = [row["lct"].with_vectors(x) for row, x in zip(rows, vectors, strict=True)]
    return trees, [x.mean(axis=0) for x in vectors], labels


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--static", metavar="FILE")
    arguments = parser.parse_args()
    embed = static(arguments.static) if arguments.static else transformer()
    train, means, labels = load(arguments.train, embed)
    test, test_means, answers = load(arguments.test, embed)

    def paths(lam):
        return dpk.DescendingPathKernel(lam=lam, normalize=True)

    def partial(mu):
        return dpk.PartialTreeKernel(mu=mu, terminal_factor=0.2, normalize=True)

    rows = {
        "Smoothed DPK": {f"lam {x}": dpk.SmoothedKernel(paths(x)) for x in (0.5, 1)},
        "Smoothed PTK": {f"mu {x}": dpk.SmoothedKernel(partial(x)) for x in (0.4, 0.8)},
        "The same words, no tree": {"lam 0": dpk.SmoothedKernel(paths(0))},
        "The tree, no vectors": {"DPK, lam 1": paths(1)},
    }
    print(HEADER)
    for name, candidates in rows.items():
        print_row(name, candidates, train, labels, test, answers)
    cosine = dpk.FeatureKernel(normalize=True)
    curves = {f"gamma {x}": dpk.RBFKernel(cosine, gamma=x) for x in (1, 2)}
    print_row("Mean vector, RBF", curves, means, labels, test_means, answers)


if __name__ == "__main__":
    main()
