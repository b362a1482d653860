from enum import IntEnum

class Family(IntEnum):
    DESCENDING_PATH = 0
    SUBSET_TREE = 1
    SUBTREE = 2
    PARTIAL_TREE = 3
