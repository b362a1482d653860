"""What the estimators share."""

from typing import Any

from sklearn.base import BaseEstimator

from dpk._support.errors import check_format

_FORMAT = 2


class TakesTrees(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format": _FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state, "estimator", _FORMAT)
        super().__setstate__({name: value for name, value in state.items() if name != "format"})
