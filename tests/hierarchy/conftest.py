import pytest

from covey.hierarchy import agglomeration, matrices, neighbors, rounds, sketches, spanning


@pytest.fixture(params=["small", "large"])
def path(request, monkeypatch):
    """Send rows down the paths for few or for many, whatever their number."""
    small = request.param == "small"
    for module in (agglomeration, matrices, neighbors, spanning):
        monkeypatch.setattr(module, "is_small", lambda rows: small or len(rows) < 2)
    monkeypatch.setattr(agglomeration, "_ALWAYS_MATRIX", 10**6 if small else 4)
    monkeypatch.setattr(rounds.Rounds, "_matrix_pays", lambda self, _: self.merging.left < 20)
    monkeypatch.setattr(sketches, "_LEAST_ROWS", 5)
    return request.param
