"""The thread pool does each item once, and fails the same way on any threads."""

import pytest

from covey.errors import CoveyError
from covey.points import Workers


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, 3, 101])
def test_each_item_is_done_once_and_returned_in_order(threads, count):
    seen = []
    results = Workers(threads).map(lambda item: seen.append(item) or -item, range(count))
    assert results == [-item for item in range(count)]
    assert sorted(seen) == list(range(count))


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_first_bad_item_is_the_one_reported(threads):
    def check(item):
        sum(range(50_000))
        if item >= 19:
            raise CoveyError(f"item {item}")

    with pytest.raises(CoveyError, match="item 19"):
        Workers(threads).map(check, range(40))


def test_a_progress_callback_can_stop_the_work():
    seen = []
    with pytest.raises(ZeroDivisionError):
        Workers(1, lambda *_: 1 / 0).map(seen.append, range(40), "stage")
    assert seen == [0]
