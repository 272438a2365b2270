"""The same table is the same in every format, and as a folder of files."""

import decimal
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from covey import CoveyError
from covey.analysis.inputs import Input
from covey.tables import ReadOptions, read_table, write_clustered


def random_frame(seed, rows=90):
    """Sorted by its plan, so that no one part shows what the whole does."""
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "order_id": random.permutation(rows),
            "x": pl.Series(random.normal(size=rows)).scatter([3, 50], None),
            "n": random.poisson(3, rows),
            "rare": np.arange(rows) == rows - 1,
            "answer": [*random.choice(["yes", "no"], rows - 1), "maybe"],
            "day": pl.Series(random.integers(0, 20_000, rows)).cast(pl.Date),
            "fee": np.ones(rows),
            "plan": np.sort(random.choice(["a b", "c/d", "e"], rows)),
            "year_built": np.full(rows, 1990) + np.arange(rows) // 40,
        }
    )


def read_parts(folder, **options):
    parts = Input([str(folder)], ReadOptions(**options)).parts()
    tables = [part.read() for part in parts.each]
    assert {table.schema.levels for table in tables} == {parts.first.schema.levels}
    return parts.first, np.vstack([table.values for table in tables]), tables


@pytest.mark.parametrize("all_columns", [False, True])
@pytest.mark.parametrize(("seed", "sampled"), [(0, 1000), (1, 40)])
def test_every_format_gives_the_same_table(tmp_path, monkeypatch, seed, sampled, all_columns):
    monkeypatch.setattr("covey.tables.reading.folder._SAMPLE_ROWS", sampled)
    frame = random_frame(seed)
    clean = read_table(frame, all_columns=all_columns)
    writers = [frame.write_csv, frame.write_parquet, frame.write_ipc, frame.write_ndjson]
    writers.append(lambda path: frame.to_pandas().to_excel(path, index=False, engine="openpyxl"))
    for write in writers:
        write(tmp_path / "table.xlsx")  # the content decides the format
        table = read_table(tmp_path / "table.xlsx", all_columns=all_columns)
        assert (table.schema, table.carried) == (clean.schema, clean.carried)
        np.testing.assert_allclose(table.values, clean.values, rtol=1e-15)
    np.save(tmp_path / "table.npy", clean.values)
    assert_array_equal(read_table(tmp_path / "table.npy").values, clean.values)

    (tmp_path / "parts").mkdir()
    for number, part in enumerate(frame.iter_slices(31)):
        part.write_parquet(tmp_path / "parts" / f"{number}.parquet")
    frame.to_pandas().to_parquet(tmp_path / "hive", partition_cols=["plan", "year_built"])
    for folder in ("parts", "hive"):
        first, values, _ = read_parts(tmp_path / folder, all_columns=all_columns)
        assert (first.schema, first.carried) == (clean.schema, clean.carried)
        assert_array_equal(values, clean.values)


def test_a_column_in_later_files_only(tmp_path):
    pl.DataFrame({"x": [1, 2]}).write_parquet(tmp_path / "0.parquet")
    pl.DataFrame({"y": [5.5] * 3, "x": [3.5] * 3}).write_parquet(tmp_path / "1.parquet")
    first, values, tables = read_parts(tmp_path)
    assert_array_equal(values[1:3], [[2, np.nan], [3.5, 5.5]])
    assert "1 of 2 files, such as 0.parquet, lack y" in first.notices[0]
    write_clustered(tmp_path / "out", tables[0], {"cluster": [1, 2]})
    assert pl.read_parquet(tmp_path / "out").columns == ["x", "cluster"]


def test_files_that_differ_in_their_types(tmp_path):
    pl.DataFrame({"x": [1, 2], "odd": [[1], [2]]}).write_parquet(tmp_path / "0.parquet")
    pl.DataFrame({"x": [3.5], "odd": [True]}).write_parquet(tmp_path / "1.parquet")
    first, values, _ = read_parts(tmp_path)
    assert (values.tolist(), list(first.carried)) == ([[1], [2], [3.5]], ["odd"])


def test_a_delta_folder_counts_each_row_once(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    commits = [[("add", "old"), ("add", "kept")], [("remove", "old"), ("add", "new%20one")]]
    for number, actions in enumerate(commits):
        lines = (json.dumps({verb: {"path": f"{name}.parquet"}}) for verb, name in actions)
        (tmp_path / "_delta_log" / f"{number:020}.json").write_text("\n".join(lines))
    for value, name in enumerate(["kept", "new one", "old", "uncommitted"]):
        pl.DataFrame({"x": [value + 0.5]}).write_parquet(tmp_path / f"{name}.parquet")
    for name in (tmp_path, tmp_path / "*.parquet"):
        assert read_parts(name)[1].tolist() == [[0.5], [1.5]]
    (tmp_path / "_delta_log" / f"{0:020}.json").unlink()
    with pytest.raises(CoveyError, match=r"Delta table whose log was cut.*export"):
        read_parts(tmp_path)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([0.5, 7.5, 2.5], name="depth"),
        pd.RangeIndex(10, 13, name="visit"),
        pd.MultiIndex.from_arrays([[1, 1, 2], ["a", "b", "a"]], names=["n", None]),
        pd.Index([4, 4, 9], name="__null_dask_index__"),
    ],
)
def test_an_index_is_carried_and_kept(tmp_path, index):
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5]}, index)
    frame.to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", all_columns=True)
    assert (table.columns, table.label) == (("x",), None)
    write_clustered(tmp_path / "out.parquet", table, {"cluster": np.array([1, 2, 2])})
    back = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(back, frame.assign(cluster=[1, 2, 2]))


@pytest.mark.parametrize(
    "cells",
    [
        pa.array(pd.period_range("2020", periods=3, freq="M").array),
        pa.array(pd.interval_range(0, 3).array),
        pa.array([1, 2, 3], pa.timestamp("us", "+05:30")),
        pa.array([1, 2, 3], pa.duration("s")),
        pa.array([1, 2, 3], pa.time64("us")),
        pa.array([b"\xff", b"", None]),
        pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int8())),
        pa.array([decimal.Decimal(1)] * 3, pa.decimal256(50, 2)),
    ],
    ids=lambda cells: str(cells.type)[:20],
)
@pytest.mark.skipif(not hasattr(pl, "Extension"), reason="this Polars lacks these types")
def test_an_unused_column_of_any_type(tmp_path, cells):
    pq.write_table(pa.table({"odd": cells, "x": [1.5, 2.5, 3.5]}), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert (table.values.tolist(), list(table.carried)) == ([[1.5], [2.5], [3.5]], ["odd"])
    assert len(table.texts("odd")) == 3
    write_clustered(tmp_path / "out.parquet", table, {"cluster": [1, 2, 2]})
    back = pq.read_table(tmp_path / "out.parquet")
    if pa.types.is_decimal(cells.type):
        assert "cannot read odd" in table.notices[0]
    else:
        assert back["odd"].to_pylist() == cells.to_pylist()
