import polars as pl
import pytest

import dtree_export as dt
from dtree_export.tables.readers import queries
from tests.training.loans import loans

pytestmark = pytest.mark.filterwarnings("ignore::dtree_export.DtreeWarning")
LOANS = loans(2000)
TREE = dt.train(LOANS)


@pytest.fixture(autouse=True)
def few_cells(monkeypatch):
    monkeypatch.setattr(queries, "_CELLS_HELD", 1000)


def test_a_long_query_is_never_collected_whole_and_gives_what_its_frame_does(monkeypatch):
    query, collect, heights = LOANS.lazy(), pl.LazyFrame.collect, []

    def watched(self, *arguments, **keywords):
        frame = collect(self, *arguments, **keywords)
        # A sink collects no frame, and the work on a chunk has other names.
        if getattr(frame, "columns", None) == LOANS.columns:
            heights.append(frame.height)
        return frame

    monkeypatch.setattr(pl.LazyFrame, "collect", watched)
    refitted, answers = TREE.refit(query), TREE.predict(query)
    assert 0 < max(heights) < 500
    assert refitted == TREE.refit(LOANS) and answers == TREE.predict(LOANS)
    assert TREE.predict(query.head(0)) == []


def test_a_query_that_fails_past_its_first_rows_gives_no_partial_result():
    late = pl.Series("late", ["1"] * 1999 + ["x"])
    query = LOANS.with_columns(late).lazy().with_columns(pl.col("late").cast(pl.Int8))
    with pytest.raises(dt.TableError, match="LazyFrame failed"):
        TREE.refit(query)
