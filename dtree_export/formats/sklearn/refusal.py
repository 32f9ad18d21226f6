"""The one error for a model that cannot be converted exactly."""

from typing import NoReturn

from dtree_export.errors import ModelError

NOT_NEEDED = "A tree needs no such step: fit the pipeline without it."
_TAKES = (
    "It takes one fitted tree, alone or in a pipeline of SimpleImputer, OneHotEncoder, "
    "OrdinalEncoder, scalers and other rising transforms of one column, and selectors of columns."
)


def refuse(thing: str, remedy: str = _TAKES) -> NoReturn:
    raise ModelError(f"from_sklearn cannot convert {thing}. {remedy}")


def refuse_unfitted(step: object) -> NoReturn:
    refuse(f"a {type(step).__name__} that is not fitted", "Call its `fit` first.")


def is_stock(step: object, base: type) -> bool:
    """Tell whether it is one of scikit-learn's own classes. A user's subclass may do anything."""
    return isinstance(step, base) and type(step).__module__.startswith("sklearn.")


def class_name(step: object) -> str:
    """Name a class. Another library's has its package too, as it may be called Pipeline."""
    package = type(step).__module__.partition(".")[0]
    is_plain = package in ("sklearn", "builtins", "__main__")
    return type(step).__name__ if is_plain else f"{package}'s {type(step).__name__}"
