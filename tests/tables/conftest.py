import pytest

from covey.tables import read_table


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes exactly as given, and return the path."""

    def save(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content, **options: read_table(saved(content), **options)


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a few hundred rows span many blocks."""
    monkeypatch.setattr("covey.tables.reading.source.BLOCK_SIZE", 600)
