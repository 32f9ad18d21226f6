"""Trains, counts and answers on a PySpark DataFrame. Only this module is loaded without one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol, TypeGuard

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class SparkFrame(Protocol):
    """Stands for PySpark's DataFrame in hints, which must hold where pyspark is not installed."""

    @property
    def columns(self) -> Any: ...

    @property
    def sparkSession(self) -> Any: ...


def is_spark_frame(data: object) -> TypeGuard[DataFrame]:
    """Tell by the names of its classes, so that pyspark is not imported."""
    return any(
        kind.__name__ == "DataFrame" and kind.__module__.startswith("pyspark.sql.")
        for kind in type(data).__mro__
    )
