import numpy as np
import polars as pl
import pytest
from scipy import sparse

import covey
from covey.profiles.topics import coordinates

LABELS = np.arange(120) % 3
SUBJECTS = ["my card is lost", "the Fee's too high, fees!", "exchange rate for euros"]
TEXTS = [f"Hello, {SUBJECTS[at % 3]} https://x.org/{at % 3}a case{at}" for at in range(120)]


@pytest.fixture(scope="module")
def vectors():
    """Rows 0, 1 and 2 lie at their clusters' centres."""
    random = np.random.default_rng(0)
    noise = random.normal(size=(120, 40)) * (np.arange(120) > 2)[:, None]
    return random.normal(size=(3, 40))[LABELS] + 0.3 * noise


@pytest.mark.parametrize("layout", ["list", "columns", "given"])
def test_embeddings_are_named_by_the_words_of_their_texts(vectors, layout):
    if layout == "given":
        profiles = covey.describe(vectors, LABELS, texts=TEXTS)
    else:
        columns = (
            {"v": vectors} if layout == "list" else {f"e{at}": vectors[:, at] for at in range(40)}
        )
        profiles = covey.describe(pl.DataFrame({"body": TEXTS, **columns}), LABELS)
    assert profiles.names == ("card, lost", "fee, high", "euros, exchange, rate")
    assert [topic.rows[0] for topic in profiles.topics] == [0, 1, 2]
    assert profiles.key_figures(1)[0] == f"“{TEXTS[1]}”"
    assert (profiles.columns, profiles.rules, profiles.coordinates) == ((), (), 40)


def test_without_text_they_are_named_by_a_typical_row(vectors):
    assert covey.describe(vectors, LABELS).names == ("Like row 1", "Like row 2", "Like row 3")
    frame = pl.DataFrame({"sku": np.arange(500, 620), "v": vectors})
    assert covey.describe(frame, LABELS).names[0] == "Like sku 500"
    some = [text if label else None for text, label in zip(TEXTS, LABELS, strict=True)]
    assert covey.describe(vectors, LABELS, texts=some).names[0] == "Like row 1"
    odd = covey.describe(vectors, LABELS, texts=[" ", "cut \ud83d", None] * 40)
    assert odd.names == ("Like row 1", "cut", "Like row 3")
    assert covey.describe(vectors, LABELS - 1, k=3).names[1:] == ("Like row 3", "Near the average")


def test_columns_beside_embeddings_are_described_unless_left_out(vectors):
    frame = pl.DataFrame({"body": TEXTS, "stars": LABELS + 1.5, "v": vectors})
    assert covey.describe(frame, LABELS).key_figures(2)[-1] == "stars: 3.5 (2.5 overall)"
    private = covey.describe(covey.read_table(frame, ignore=["body", "stars"]), LABELS)
    assert private.names[0] == "Like row 1"
    assert not private.columns


def test_words_that_chance_alone_put_together_name_nothing(vectors):
    words = np.random.default_rng(0).choice([f"word{at}" for at in range(60)], (120, 5))
    profiles = covey.describe(vectors, LABELS, texts=[" ".join(each) for each in words])
    assert all(name.startswith("Like “word") for name in profiles.names)
    with pytest.raises(covey.CoveyError, match="120 strings"):
        covey.describe(vectors, LABELS, texts=TEXTS[1:])


@pytest.mark.parametrize(
    ("name", "offset", "count"),
    [
        ("emb_{}", 0, 40),
        ("V{}", 0, 40),
        ("V{}", 9, 0),
        ("Q{}", 0, 0),
        ("gene_{}", 0, 0),
        ("19{:02}", 0, 0),
    ],
)
def test_only_columns_without_a_meaning_are_coordinates(vectors, name, offset, count):
    frame = pl.DataFrame(vectors + offset, schema=[name.format(at + 1) for at in range(40)])
    assert len(coordinates(covey.read_table(frame))) == count


def test_a_sparse_clusters_figures_are_those_of_the_columns_in_its_name():
    profiles = covey.describe(sparse.csr_array(np.eye(3)[LABELS] * 0.7), LABELS)
    assert profiles.names[1] == "column2"
    assert profiles.key_figures(1, 1) == ["column2: 100% present (33% overall)"]
    assert str(profiles.rules[1]) == "column2 is present"


def test_a_text_files_numbers_beside_embeddings_are_numbers(vectors, tmp_path):
    lists = list(map(str, vectors.tolist()))
    pl.DataFrame({"stars": LABELS + 1.5, "v": lists}).write_csv(tmp_path / "rows.csv")
    assert covey.describe(tmp_path / "rows.csv", LABELS).key_figures(2)[-1] == (
        "stars: 3.5 (2.5 overall)"
    )


def test_rows_without_an_embedding_are_not_said_to_take_part(vectors):
    frame = pl.DataFrame({"v": [None, None, *vectors.tolist()]})
    notices = covey.kmeans(covey.read_table(frame), 3).notices
    assert notices == ("2 rows with no values at all got no cluster",)
