from enum import IntEnum

class Kind(IntEnum):
    LABEL = 1
    WORD = 2
    POSITION = 3
    ABOVE = 4
    CHILD = 5
    AT = 6
    FILL = 7
