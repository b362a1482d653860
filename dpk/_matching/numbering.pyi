import numpy as np
from numpy.typing import NDArray

_Ids = NDArray[np.uint32]

class Numbering:
    def __len__(self) -> int: ...
    def describe(self, numbers: _Ids) -> tuple[list[str], NDArray[np.uint8], _Ids, _Ids, _Ids]: ...
    @staticmethod
    def from_description(
        labels: list[str], kinds: NDArray[np.uint8], firsts: _Ids, seconds: _Ids
    ) -> Numbering: ...
