from typing import Any

from numpy.typing import NDArray

_Sparse = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]

def add_products(rows: _Sparse, columns: _Sparse, out: NDArray[Any]) -> None: ...
def scale_cells(
    cells: NDArray[Any], row_scales: NDArray[Any], column_scales: NDArray[Any]
) -> None: ...
