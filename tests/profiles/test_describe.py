import numpy as np
import polars as pl
import pytest

import covey
from covey.profiles import Column
from covey.profiles.conditions import Histogram, priced_conditions


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Three clusters that income and children decide exactly, among columns of every kind."""
    random = np.random.default_rng(0)
    income = random.choice([20_000, 90_000], 600) + random.integers(-9000, 9000, 600)
    children = random.integers(0, 2, 600) * random.integers(1, 4, 600)
    labels = np.where(income < 60_000, 0, np.where(children == 0, 1, 2))
    frame = pl.DataFrame(
        {
            "income": income,
            "children": children,
            "born": random.integers(1950, 2000, 600),
            "spent": np.round(np.exp(random.normal(labels, 1.2)) * 100, 2),
            "partner": (random.random(600) < np.array([0.5, 0.1, 0.9])[labels]).astype(int),
            "flat": np.full(600, 7),
            "region": random.choice(["north", "south", "west"], 600),
            "plan": np.where(labels == 1, "gold", random.choice(["basic", "plus"], 600)),
            "secret": random.choice(["a", "b"], 600),
        }
    )
    frame.write_csv(path := tmp_path_factory.mktemp("shop") / "shop.csv")
    table = covey.read_table(path, label=False, ignore=["secret"])
    return frame, labels, covey.describe(table, labels)


def test_the_figures_are_each_clusters_own(shop):
    frame, labels, profiles = shop
    groups = [frame.filter(labels == label) for label in range(3)]
    (income,), (spent,) = profiles["income"].statistics, profiles["spent"].statistics
    assert income.values == pytest.approx([group["income"].mean() for group in groups])
    assert income.contrasts * frame["income"].std(ddof=0) == pytest.approx(
        income.values - frame["income"].mean()
    )
    assert spent.label == "spent (median)"
    assert spent.values == pytest.approx([group["spent"].median() for group in groups])
    gold = profiles["plan"].statistics[0]
    assert (gold.level, gold.values.tolist()) == ("gold", [0, 1, 0])
    share, overall = groups[1]["partner"].mean(), frame["partner"].mean()
    assert f"partner: {share:.0%} yes ({overall:.0%} overall)" in profiles.key_figures(1, 5)
    assert profiles["born"].statistics[0].text() == f"{frame['born'].mean():.0f}"


def test_columns_are_ranked_and_none_is_dropped_in_silence(shop):
    *_, profiles = shop
    ranked = [profile.column.name for profile in profiles.columns]
    assert ranked[0] == "income"
    assert ranked.index("plan") < ranked.index("partner") < ranked.index("region")
    assert profiles.left_out == {"secret": "ignored", "flat": "constant"}


def test_names_say_what_sets_each_cluster_apart(shop):
    *_, profiles = shop
    assert [name.split()[0] for name in profiles.names] == ["Low", "High", "High"]
    assert all("income" in name for name in profiles.names)
    assert profiles.names[1].endswith(("no partner", "few children"))
    assert len(set(profiles.names)) == 3
    assert not any("plan" in name for name in profiles.names)  # it was not clustered


def test_rules_recover_those_that_made_the_clusters(shop):
    *_, profiles = shop
    assert [(rule.precision, rule.recall) for rule in profiles.rules] == [(1, 1)] * 3
    assert [len(rule.conditions) for rule in profiles.rules] == [1, 2, 2]
    assert "children is 0" in str(profiles.rules[1])
    assert str(profiles.rules[0]).endswith("0,000")


def test_a_rules_figures_are_of_all_the_rows(tmp_path):
    rows = np.random.default_rng(1).normal(size=(9000, 2))
    labels = (rows.sum(axis=1) > 0).astype(int)
    rows[::50, 0] = np.nan
    np.save(tmp_path / "rows.npy", rows)
    rule = covey.describe(covey.read_table(tmp_path / "rows.npy"), labels).rules[1]
    picked = np.ones(len(rows), bool)
    for condition in rule.conditions:
        assert condition.test == "at least"
        picked &= condition.column.values >= condition.value
    assert rule.precision == labels[picked].mean() < 1
    assert rule.recall == picked[labels == 1].mean() < 1


def test_weights_gaps_and_rows_in_no_cluster(tmp_path):
    (tmp_path / "d.csv").write_text("x,y,w\n1,,1\n4,,2\n10,5,1\n20,6,1\n30,7,1\n")
    table = covey.read_table(tmp_path / "d.csv", weights="w")
    profiles = covey.describe(table, [0, 0, 1, 1, -1])
    (x,), (y,) = profiles["x"].statistics, profiles["y"].statistics
    assert [*x.values, x.overall] == pytest.approx([3, 15, 11.5])
    assert [y.text(0), y.text(1)] == ["n/a", "5.50"]
    assert profiles.sizes.tolist() == [2, 2]
    assert profiles.key_figures(0) == ["x: 3 (12 overall)"]
    with pytest.raises(covey.CoveyError, match="5 rows need 5 labels"):
        covey.describe(table, [0, 1])


@pytest.mark.parametrize(
    ("kind", "values", "value", "text"),
    [
        ("number", [1940, 1971, 1996], 1971.5859, "1972"),
        ("number", [18, 27, 45, 70], 27.0, "27"),
        ("number", [-1.5, 0, 1], -2.77556e-17, "0.00"),
        ("number", [9000, 30_000, 80_000], 51_381.5, "51,382"),
        ("number", [1e160, 3e160], 2.00001e160, "2e+160"),
        ("date", [15_500, 15_600], 15_587.2, "2012-09-04"),
        ("number", [1.7e18, 1.700002e18], 1.7000012e18, "1.7000012e+18"),
        ("date", [15_000, 16_000], 15_587.2, "2012-09"),
    ],
)
def test_figures_have_the_digits_that_are_worth_reading(kind, values, value, text):
    assert Column.of("x", kind, np.array(values, float), ()).spelled(value) == text


def test_clusters_that_differ_only_in_level_are_named_so():
    random, labels = np.random.default_rng(0), np.arange(90) % 3
    rows = random.normal(size=(90, 8)) + 6 * labels[:, None]
    names = covey.describe(rows, labels).names
    assert [name.lower().removeprefix("very ") for name in names] == [
        f"{level} throughout" for level in ("low", "mid", "high")
    ]
    assert covey.describe(rows * [1, -1, 1, -1, 1, -1, 1, -1], labels).levels is None


def test_no_two_clusters_share_a_name():
    labels = np.arange(400) % 8
    names = covey.describe(np.column_stack([labels, labels % 2]) * 10.0, labels).names
    assert len(set(names)) == 8
    assert (names[0], names[7]) == ("Low column1 and column2", "High column1 and column2")
    flat = covey.describe(np.arange(400.0).reshape(-1, 1), labels % 2).names
    assert flat == ("Near the average (1 of 2)", "Near the average (2 of 2)")


def test_two_clusters_on_one_column_share_one_threshold():
    random, labels = np.random.default_rng(0), np.arange(3000) % 3 // 2
    rows = random.normal(40 + 25 * labels, 14)[:, None]
    first, second = (rule.conditions[0] for rule in covey.describe(rows, labels).rules)
    assert (first.holds() != second.holds()).all()


def test_shares_that_repeat_each_other_are_said_once_and_briefly():
    line = np.array(["none", "none", "fast", "slow"] * 10)
    backup = np.where(line == "none", "without a line", "on")
    profiles = covey.describe(pl.DataFrame({"backup": backup, "line": line}), (line == "none") * 1)
    assert profiles.key_figures(1) == ["line: 100% none (50% overall)"]
    assert len(profiles.columns) == 2


def test_a_cluster_of_most_rows_is_named_against_the_rest():
    labels = (np.arange(200) < 12) * 1
    sales = np.random.default_rng(0).normal(10 + 8 * labels)
    names = covey.describe(pl.DataFrame({"sales": sales * 1.5, "x": 1}), labels).names
    assert names[0] == "Lower sales"


def test_a_name_says_nothing_twice_and_calls_the_middle_mid():
    labels = np.repeat([0, 1, 2], [55, 20, 25])
    cylinders = 4 + 2 * labels + np.random.default_rng(0).normal(0, 0.1, 100)
    frame = pl.DataFrame({"size": cylinders, "twice": 2 * cylinders})
    assert covey.describe(frame, labels).names == ("Low size", "Mid size", "High size")
    names = covey.describe(frame.with_columns(pl.col("twice") ** 3), labels).names
    assert len({name.split()[-1] for name in names}) == 1


@pytest.mark.parametrize(
    ("column", "levels", "names"),
    [
        ("private", ["no", "yes"], ("Not private", "Private")),
        ("is_member", [False, True], ("Not member", "Member")),
        ("has_garage", [False, True], ("No garage", "Garage")),
        ("PaidAtCheckout", [False, True], ("No Paid At Checkout", "Paid At Checkout")),
        ("marital", ["single", "married"], ("Single", "Married")),
        ("style", ["one_storey", "loft"], ("One storey style", "Loft style")),
    ],
)
def test_names_read_as_english(column, levels, names):
    frame = pl.DataFrame({column: levels * 10, "x": np.arange(20) // 2 * 0.5})
    table = covey.read_table(frame, all_columns=True, label=False)
    assert covey.describe(table, np.arange(20) % 2).names == names


def test_among_many_columns_a_small_cluster_is_named_by_its_own_markers():
    labels = np.repeat([0, 1, 2], [48, 48, 4])
    rows = np.random.default_rng(0).normal(size=(100, 230))
    rows[:, :220] += np.array([[4, -4], [-4, 4], [0, 0]])[labels].repeat(110, axis=1)
    rows[labels == 2, 228:] += 5
    frame = pl.DataFrame(rows, schema=[f"gene{at}" for at in range(230)])
    names = covey.describe(frame, labels).names
    assert not any("low" in name.lower() for name in names)
    assert set(names[2].split()) == {"High", "gene228", "and", "gene229"}


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8])
def test_the_histogram_weighs_the_rows_that_meet_each_condition(dtype):
    random, rows = np.random.default_rng(0), np.arange(0, 300, 2)
    values = (random.integers(0, 40, (3, 300)) * [[0.1], [1], [1]] % [[9], [99], [4]]).astype(dtype)
    if dtype != np.uint8:
        values[:, ::7] = np.nan
    kinds = ("number", "number", "category")
    columns = [Column("x", *each, tuple("abcd")) for each in zip(kinds, values, strict=True)]
    conditions = [each for column in columns for each, _ in priced_conditions(column, rows)]
    picked, weights = random.random(150) < 0.5, random.random(150)
    assert Histogram(conditions, rows).masses(picked, weights) == pytest.approx(
        [weights[picked & condition.holds(rows)].sum() for condition in conditions]
    )


@pytest.mark.parametrize("names", [("Speed, max", "Speed, min"), ("Score (art)", "Score (math)")])
def test_names_tell_apart_columns_that_differ_only_at_their_ends(names):
    labels = np.arange(60) % 2
    first, second = np.random.default_rng(0).normal(size=(2, 60)) + 3 * np.array([labels, -labels])
    profiles = covey.describe(dict(zip(names, (first, second), strict=True)), labels)
    assert all(name in profiles.names[0] for name in names)
