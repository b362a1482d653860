from typing import Literal

def leaf_ancestor(
    gold: object, test: object, *, costs: Literal["sampson", "unit"] = "sampson"
) -> float: ...
