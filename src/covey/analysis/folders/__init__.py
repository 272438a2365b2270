"""Many Parquet files as one table, whose rows stay on Dask's workers."""
