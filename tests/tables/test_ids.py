"""Ids are left out, and whole-number measurements are not."""

import numpy as np
import polars as pl
import pytest

from covey.tables import read_table

N = 200
random = np.random.default_rng(0)
OTHERS = {name: random.normal(5, 2, N).round(2) for name in ("len", "wid", "mass")}
SCATTERED = random.choice(90_000, N, replace=False) + 1
REPEATED = np.repeat(random.choice(900, N // 5, replace=False) + 1, 5)
COUNTS = random.poisson(4, N)
MONEY = random.lognormal(13, 0.6, N).astype(int)
TEN_DIGITS = random.integers(10**9, 10**10, N)

SURE_NAMES = """
ID, Id2, id_student, IDNumber, PatientID, patientid, CUST_ID, custno, cust_nbr, InvoiceNo,
Sl. No., S.No, Order #, order_number, account number, CustomerKey, store_code, SerialNo,
Kundennummer, movieid, user, subject, Participant, ZIP, billing_zip, Postal Code, SKU, ean, SSN,
MRN, phone, mobile number, fips, uid, SEQN, Ref No, PolicyNumber, EmployeeNumber, row_num,
Unnamed: 0.1, level_0, __null_dask_index__
"""
MEASURE_NAMES = """
acid, uric_acid, paid, valid, humid, lipid, fluid, covid, bid, kid, grid, thyroid,
number of orders, num_customers, customers, orders, n_users, NumStorePurchases, no_of_items,
atomic number, copy number, NO, key, household, member, order, units, items, phone calls,
zip line rides, store visits, width, idle, rides, index, room_num, visit number, aphid,
medicaid, android, maxbid
"""

IDS = {name: (name, REPEATED, 1) for name in map(str.strip, SURE_NAMES.split(","))}
IDS |= {name: (name, SCATTERED, 0) for name in ("X", "No", "case", "sample", "Rank", "obs", "code")}
IDS |= {
    "a counter in the middle": ("lfdnr", np.arange(N) + 1, 1),
    "a shuffled counter": ("pupil", random.permutation(N), 0),
    "a counter from 5001, shuffled": ("Matrikel", random.permutation(N) + 5001, 2),
    "a counter with gaps": ("v1", np.sort(random.choice(3 * N, N, replace=False)), 0),
    "a counter that runs down": ("post", np.arange(N)[::-1] + 40, 0),
    "things with several rows each": ("vineyard", np.arange(N) // 7 + 1, 0),
    "a counter within groups": ("index", np.arange(N) % 50 + 1, 1),
    "firms in order": ("firm", np.sort(REPEATED), 0),
    "a code with a glued name": ("distcod", SCATTERED, 0),
    "ten digits": ("provider", TEN_DIGITS, 2),
    "seven digits, first": ("Beleg", TEN_DIGITS // 1000, 0),
    "seconds since 1970": ("created", 1_700_000_000 + SCATTERED * 7, 1),
}
MEASUREMENTS = {name: (name, COUNTS, 0) for name in map(str.strip, MEASURE_NAMES.split(","))}
MEASUREMENTS |= {
    "distinct amounts": ("Umsatz", MONEY, 0),
    "sorted amounts": ("Einwohner", np.sort(MONEY)[::-1], 0),
    "round prices of one length": ("Kaufpreis", TEN_DIGITS // 10**6 * 1000, 0),
    "ten digits of revenue": ("revenue", TEN_DIGITS, 0),
    "years, one a row": ("Jahr", np.arange(N) + 1820, 0),
    "ages, one a row": ("age", np.arange(N) + 18, 0),
    "years long ago": ("Year", np.arange(N) + 1500, 0),
    "sorted counts": ("visits", np.sort(COUNTS), 0),
    "sorted ratings": ("rating", np.arange(N) // 20 + 1, 0),
    "weeks in order": ("week", np.arange(N) // 7 + 1, 0),
    "months, year after year": ("month no", np.arange(N) % 12 + 1, 1),
    "even steps": ("Dosis", np.arange(N) * 50, 0),
    "a yes or no": ("customer", COUNTS % 2, 0),
    "a telephone or none": ("phone", COUNTS % 2, 1),
    "signed": ("delta", random.permutation(N) - N // 2, 0),
    "distinct by chance": ("price index", SCATTERED, 1),
    "X with repeats": ("X", COUNTS, 0),
}


def frame(name, values, place):
    return pl.DataFrame(OTHERS).insert_column(place, pl.Series(name, values))


@pytest.mark.parametrize("case", IDS)
def test_ids(case):
    table = read_table(frame(*IDS[case]))
    assert (table.columns, table.carried) == (tuple(OTHERS), {IDS[case][0]: "id"})


@pytest.mark.parametrize("case", MEASUREMENTS)
def test_measurements(case):
    assert read_table(frame(*MEASUREMENTS[case])).carried == {}


@pytest.mark.parametrize(
    "columns",
    [
        {"X": SCATTERED, "Y": SCATTERED[::-1]},
        {"north": 5_400_000 + SCATTERED, "east": 400_000 + SCATTERED[::-1]},
        {"maths": random.permutation(N) + 1, "art": random.permutation(N) + 1},
    ],
    ids=["coordinates", "long coordinates", "ranks"],
)
def test_distinct_whole_numbers_beside_their_like(columns):
    assert read_table(pl.DataFrame(columns | OTHERS)).carried == {}


def test_only_the_edges_of_a_wide_table_hold_ids():
    names = ["cell_id", *(f"g{at}" for at in range(500)), "PID", *(f"h{at}" for at in range(500))]
    assert read_table(pl.DataFrame(random.poisson(4, (9, 1002)), names)).carried == {
        "cell_id": "id"
    }


def test_ids_among_codes_with_letters(read):
    rows = "".join(
        f"{'C' if at % 9 == 4 else ''}{536365 + at // 2},{at % 7}.5\n" for at in range(40)
    )
    assert read("Beleg,price\n" + rows).columns == ("price",)


@pytest.mark.parametrize(
    ("columns", "options", "label"),
    [
        ({"kind": "ab"}, {}, "kind"),
        ({"kind": "ab", "cluster": [1, 2]}, {}, "kind"),
        ({"kind": "ab"}, {"columns": ["len"]}, None),
        ({"town": "ab", "size": [1.5, 2.5]}, {}, None),
        ({"sex": "mf", "town": "ab"}, {}, None),
        ({"species": "ab", "sex": "mf"}, {"columns": ["len"]}, "species"),
        ({"Churn": [0, 1], "town": "ab", "sex": "mf"}, {}, "Churn"),
        ({"diagnosis": "ab"}, {"columns": ["len"]}, None),
        ({"passed": [True, False]}, {}, None),
        ({"cluster": [1, 2]}, {}, "cluster"),
    ],
)
def test_a_label_needs_evidence(columns, options, label):
    added = {name: list(cells) * (N // 2) for name, cells in columns.items()}
    table = read_table(pl.DataFrame(OTHERS | added), **options)
    assert (table.label and table.label.name) == label
