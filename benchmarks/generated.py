"""Seeded rows with known groups, and rows with none. Label 0 marks noise."""

from collections.abc import Callable
from typing import Any

import numpy as np

Random = np.random.Generator
Labelled = tuple[Any, Any]


def _stacked(*groups: Any, noise: Any = None) -> Labelled:
    labels = np.repeat(np.arange(1, len(groups) + 1), [len(group) for group in groups])
    if noise is None:
        return np.vstack(groups), labels
    return np.vstack([*groups, noise]), np.append(labels, np.zeros(len(noise), int))


def _ball(random: Random, count: int, center: Any, deviation: Any = 1.0) -> Any:
    return center + deviation * random.normal(size=(count, len(center)))


def _box(random: Random, count: int, low: Any, high: Any) -> Any:
    return random.uniform(low, high, (count, len(low)))


def _arc(
    random: Random, count: int, center: Any, radius: float, turns: Any, blur: float = 0.05
) -> Any:
    angles = 2 * np.pi * random.uniform(*turns, count)
    circle = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return circle + _ball(random, count, center, blur)


def _disc(random: Random, count: int, center: Any, radius: float, hollow: float = 0) -> Any:
    width = len(center)
    rows = random.normal(size=(count, width))
    lengths = radius * random.uniform(hollow**width, 1, count) ** (1 / width)
    return center + rows * (lengths / np.linalg.norm(rows, axis=1))[:, None]


def _packed(random: Random, k: int, width: int, apart: float) -> Any:
    """Random centres, each exactly `apart` from its nearest earlier one."""
    centers = np.zeros((1, width))
    while len(centers) < k:
        new = _disc(random, 1, centers[random.integers(len(centers))], apart, hollow=1)
        if np.linalg.norm(centers - new, axis=1).min() > 0.999 * apart:
            centers = np.vstack([centers, new])
    return centers


def balls(k: int, width: int, apart: float, size: int, uneven: float = 0) -> Callable[..., Any]:
    """Gaussians `apart` deviations from a neighbour. `uneven` varies their sizes and shapes."""

    def draw(random: Random) -> Labelled:
        groups = []
        for center in _packed(random, k, width, apart):
            count = int(size * np.exp(2 * uneven * random.uniform(-1, 1)))
            axes = np.linalg.qr(random.normal(size=(width, width)))[0]
            stretch = np.exp(uneven * random.uniform(-1.3, 0.7, width))
            groups.append(center + (random.normal(size=(count, width)) * stretch) @ axes)
        return _stacked(*groups)

    return draw


def _spirals(random: Random) -> Labelled:
    arms = []
    for phase in (0, np.pi):
        angles = np.sqrt(random.uniform(4, 150, 500))
        curve = angles * np.array([np.cos(angles + phase), np.sin(angles + phase)])
        arms.append(curve.T + _ball(random, 500, [0, 0], 0.2))
    return _stacked(*arms)


def _waves(random: Random) -> Labelled:
    places = random.uniform(0, 12, (4, 700))
    return _stacked(
        *(
            np.column_stack([x, np.sin(x) + 1.3 * level]) + _ball(random, 700, [0, 0], 0.08)
            for level, x in enumerate(places)
        )
    )


def _shapes_in_noise(random: Random) -> Labelled:
    return _stacked(
        _disc(random, 1500, [0, 0], 4, hollow=0.7),
        _disc(random, 350, [0, 0], 1.5),
        np.vstack([_box(random, 700, [5, -4], [6.5, 4]), _box(random, 500, [6.5, -4], [12, -2.5])]),
        _box(random, 900, [7.5, -1.5], [12, 2]),
        _box(random, 300, [7.5, 3], [12, 4]),
        noise=_box(random, 400, [-5, -5], [13, 5]),
    )


def _face(random: Random) -> Labelled:
    return _stacked(
        _arc(random, 450, [0, 0], 5, (0, 1), 0.08),
        _arc(random, 150, [0, 0], 3, (0.58, 0.92), 0.08),
        _ball(random, 100, [-2, 2], 0.3),
        _ball(random, 100, [2, 2], 0.3),
    )


def _families(random: Random) -> Labelled:
    """Six kinds that overlap, three at each end of one long direction."""
    centers = 2.3 * np.eye(6, 12, 1) + np.outer(np.repeat([0, 2.5], 3), np.eye(12)[0])
    return _stacked(*(_ball(random, 70, center, 0.8) for center in centers))


GROUPS: dict[str, Callable[[Random], Labelled]] = {
    "2 balls that touch": balls(2, 2, 4, 200),
    "3 small balls": balls(3, 2, 7, 20),
    "4 balls in 3 columns": balls(4, 3, 4.5, 100),
    "12 balls that touch": balls(12, 2, 3.8, 330),
    "30 balls": balls(30, 2, 5, 100),
    "5 uneven balls": balls(5, 2, 7, 150, 0.6),
    "8 uneven balls in 5 columns": balls(8, 5, 7, 150, 0.6),
    "3 balls in 12 columns": balls(3, 12, 4.5, 60),
    "6 balls in 30 columns": balls(6, 30, 5.5, 80, 0.3),
    "20 balls in 100 columns": balls(20, 100, 8, 100, 0.3),
    "moons": lambda random: _stacked(
        _arc(random, 250, [0, 0], 1, (0, 0.5), 0.08), _arc(random, 250, [1, 0.5], 1, (0.5, 1), 0.08)
    ),
    "moons that touch": lambda random: _stacked(
        _arc(random, 300, [0, 0], 1, (0, 0.5), 0.13), _arc(random, 300, [1, 0.5], 1, (0.5, 1), 0.13)
    ),
    "kinds in two families": _families,
    "a sparse moon": lambda random: _stacked(
        _arc(random, 90, [0, 0], 1, (0, 0.5), 0.09), _arc(random, 280, [1, 0.4], 1, (0.5, 1), 0.06)
    ),
    "3 rings": lambda random: _stacked(
        *(_arc(random, 400, [0, 0], radius, (0, 1), 0.07) for radius in (1, 2, 3))
    ),
    "a core in a shell": lambda random: _stacked(
        _ball(random, 400, [0, 0, 0], 0.1), _disc(random, 400, [0, 0, 0], 1, hollow=0.95)
    ),
    "spirals": _spirals,
    "waves": _waves,
    "shapes in noise": _shapes_in_noise,
    "a face": _face,
    "cigars": lambda random: _stacked(
        *(_ball(random, 200, [0, level], [4, 0.25]) for level in (0, 2, 4))
    ),
    "2 slabs": lambda random: _stacked(
        _box(random, 500, [0, 0], [1, 2]), _box(random, 500, [1.2, 0], [2.2, 2])
    ),
    "dense beside sparse": lambda random: _stacked(
        _ball(random, 100, [0, 0], 0.15), _ball(random, 100, [1.2, 0], 0.15),
        _ball(random, 150, [7, 0], 1.2),
    ),
    "a small far group": lambda random: _stacked(
        _ball(random, 2000, [0, 0]), _ball(random, 1000, [7, 0]), _ball(random, 60, [3, 20])
    ),
    "thin circles": lambda random: _stacked(
        *(_arc(random, 500, [2.4 * x, 2.4 * y], 1, (0, 1), 0.005) for x in (0, 1) for y in (0, 1))
    ),
    "2 lines": lambda random: _stacked(
        _box(random, 150, [0, 0], [10, 0.05]), _box(random, 100, [0, 1.5], [7, 1.55])
    ),
    "discs that touch": lambda random: _stacked(
        _disc(random, 500, [0, 0], 2), _disc(random, 130, [3, 0], 1),
        _disc(random, 300, [0, 5], 1.5)
    ),
    "a ring about a ball": lambda random: _stacked(
        _ball(random, 500, [0, 0], 0.4), _arc(random, 500, [0, 0], 3, (0, 1), 0.2),
        noise=_box(random, 30, [-6, -6], [6, 6]),
    ),
    "hooks": lambda random: _stacked(
        *(_disc(random, 1500, [3 * x, 0], 1.3, hollow=0.6) for x in range(4)),
        noise=_box(random, 600, [-2, -2], [11, 2]),
    ),
    "15 balls that overlap": balls(15, 2, 3.2, 330),
    "long groups in 6 columns": lambda random: _stacked(
        *(_ball(random, 200, center, [3, 1, 1, 1, 1, 1]) for center in _packed(random, 3, 6, 16))
    ),
    "balls and outliers": lambda random: _stacked(
        *(_ball(random, 150, [8 * place, 0]) for place in range(3)),
        noise=_box(random, 15, [-30, -30], [45, 30]),
    ),
}  # fmt: skip


def _correlated(random: Random, count: int, width: int) -> Any:
    return random.normal(size=(count, width)) @ random.normal(size=(width, width)) / width**0.5


NOISE: dict[str, Callable[[Random, int, int], Any]] = {
    "flat": lambda random, count, width: random.random((count, width)),
    "Gaussian": lambda random, count, width: random.normal(size=(count, width)),
    "correlated": _correlated,
    "skewed": lambda random, count, width: random.lognormal(size=(count, width)),
    "five-point answers": lambda random, count, width: random.integers(1, 6, (count, width)) * 1.0,
    "counts": lambda random, count, width: random.poisson(2, (count, width)) * 1.0,
    "yes or no": lambda random, count, width: 1.0 * (random.random((count, width)) < 0.4),
}
