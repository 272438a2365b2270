import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

import covey
from covey.report import plots
from covey.report.plots import style
from covey.report.plots.subject import rows_to_draw

# A glyph that no font has, and a layout that collapses, are both only warnings in Matplotlib.
pytestmark = pytest.mark.filterwarnings("error")


def drawn(figure):
    plots.save_png(figure, io.BytesIO(), dpi=40)
    return figure.axes[0]


def tick_texts(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


def test_the_scatter_shows_every_row_the_centres_and_the_variance(iris):
    fit = covey.kmeans(iris, 3)
    ax = drawn(plots.plot_clusters(iris, fit))
    assert "92.5%" in ax.get_xlabel()
    assert "5.3%" in ax.get_ylabel()
    for label, (line, badge) in enumerate(zip(ax.lines, ax.texts, strict=True)):
        assert len(line.get_xdata()) == fit.sizes[label]
        assert badge.get_text() == str(label + 1)
        assert badge.xy == pytest.approx(line.get_xydata().mean(axis=0))


def test_cosine_centres_lie_among_their_rows(iris):
    ax = drawn(plots.plot_clusters(iris, covey.kmeans(iris, 2, metric="cosine")))
    assert ax.texts[0].xy == pytest.approx(ax.lines[0].get_xydata().mean(axis=0), abs=0.01)


def test_a_sample_keeps_small_clusters_whole():
    labels = np.zeros(1_000_000, np.int32)
    labels[[5, 999_999]] = 1
    sizes = np.bincount(labels[rows_to_draw(labels)])
    assert sizes[1] == 2
    assert 15_000 < sizes[0] < 25_000
    many = np.arange(200_000) // 5
    assert len(np.unique(many[rows_to_draw(many)])) == 40_000


def test_sixty_clusters_all_look_different_and_are_numbered():
    rows = np.arange(120.0).reshape(60, 2).repeat(2, axis=0)
    ax = drawn(plots.plot_clusters(rows, covey.kmeans(rows, init=rows[::2])))
    assert len({(line.get_color(), line.get_marker()) for line in ax.lines}) == 60
    assert [text.get_text() for text in ax.texts] == [str(at) for at in range(1, 61)]


def test_numbers_of_centres_that_coincide_do_not_hide_each_other():
    rows = np.random.default_rng(0).normal(size=(600, 3)) * [50, 30, 1]
    rows[:, 2] += np.arange(600) % 4 * 10
    fit = covey.kmeans(rows, init=rows[:4])
    layers = replace(fit, centers=np.array([[0, 0, 10.0 * at] for at in range(4)]))
    badges = drawn(plots.plot_clusters(rows, layers)).texts
    offsets = np.array([badge.get_position() for badge in badges])
    assert pdist(offsets).min() > 12  # points: the width of a badge


def test_a_sample_given_for_a_larger_fit_is_called_one(iris):
    fit = covey.kmeans(iris, 3)
    ax = drawn(plots.plot_clusters(iris[::5], replace(fit, labels=fit.labels[::5])))
    assert ax.get_title("left") == "150 rows (30 drawn) in 3 clusters"
    assert [text.get_text() for text in ax.get_legend().texts] == ["1 (62)", "2 (50)", "3 (38)"]


@pytest.mark.parametrize("name", [r"$\bad{$", "収入 доход", "a\x00b\n", "\U0010fffd", "long " * 99])
def test_names_are_drawn_as_text(iris, name):
    rows = iris[:12, :2]
    ax = drawn(plots.plot_clusters(rows, covey.kmeans(rows, 2), columns=[name, name]))
    assert len(ax.get_xlabel()) < 60
    assert not ax.xaxis.label.get_parse_math()
    ax = drawn(plots.plot_dendrogram(covey.hac(rows), names=[name] * 12))
    assert ax.get_position().height > 0.4


@pytest.mark.parametrize(
    "rows",
    [
        [[1.0, 2, 3]],
        np.ones((5, 3)),
        [[0], [0], [0], [5], [5], [5]],
        np.array([[0, 1, 1], [1, 0, 3], [3, 2, 0], [7, 7, 7]]) * 1e160,
        np.array([[0, 1, 1], [1, 0, 3], [3, 2, 0], [7, 7, 7]]) * 1e-170,
    ],
    ids=["one row", "equal rows", "one column", "huge", "tiny"],
)
def test_every_plot_copes_with_odd_data(rows):
    tree = covey.hac(rows)
    choice = covey.choose_level(tree)
    figures = plots.all_plots(rows, choice.shown, choice=choice, tree=tree)
    axes = {name: drawn(figure) for name, figure in figures.items()}
    assert len(axes) == 5
    points = np.vstack([line.get_xydata() for line in axes["clusters.png"].lines])
    low, high = axes["clusters.png"].get_xlim()
    assert len(points) == len(rows)
    assert np.ptp(points[:, 0]) == 0 or 0.8 < np.ptp(points[:, 0]) / (high - low) < 1


@pytest.mark.parametrize("linkage", ["single", "ward"])
def test_the_dendrogram_is_scipys_and_is_coloured_as_the_cut(linkage):
    tree = covey.hac(np.random.default_rng(1).normal(size=(30, 2)), linkage)
    cut = tree.cut(k=4)
    ax = drawn(plots.plot_dendrogram(tree, cut))
    expected = hierarchy.dendrogram(tree.to_scipy(), no_plot=True)["leaves"]
    assert tick_texts(ax) == [str(row + 1) for row in expected]
    links = ax.collections[0]
    for segment, color in zip(links.get_segments(), links.get_colors(), strict=True):
        (x, foot), _, _ = segment
        if foot == 0:
            assert to_hex(color) == style.color(cut.labels[expected[int(x)]]).lower()
        assert (to_hex(color) == style.MUTED.lower()) == (foot > cut.threshold)
    assert cut.threshold < ax.lines[0].get_ydata()[0] < tree.heights[-3]


def test_a_long_chain_is_condensed_without_recursion():
    tree = covey.hac(np.arange(100_000.0) ** 2)
    marks = tick_texts(drawn(plots.plot_dendrogram(tree, tree.cut(k=3))))
    assert sorted(marks) == sorted(["(99,961)", *map(str, range(99_962, 100_001))])


def test_the_curves_show_the_results_numbers(iris):
    choice, tree = covey.choose_k(iris, range(2, 8)), covey.hac(iris)
    curve, recommended, lowest = drawn(plots.plot_errors(choice)).lines
    assert curve.get_ydata()[:2] == pytest.approx([152.368706, 78.940841])
    assert (recommended.get_xdata()[0], lowest.get_xdata()[0]) == (3, 7)
    assert lowest.get_label() == "Lowest error: k = 7"
    merging = drawn(plots.plot_merge_errors(tree)).lines[0]
    assert merging.get_ydata()[-3:] == pytest.approx([142.568767, 155.0364, 680.8244])
    scores = drawn(plots.plot_scores(choice, score="davies_bouldin")).lines[0]
    assert scores.get_ydata().tolist() == [row.davies_bouldin for row in choice.table]


def test_plots_draw_on_given_axes(iris):
    choice, tree = covey.choose_k(iris, range(2, 5)), covey.hac(iris)
    figure = Figure()
    axes = figure.subplots(1, 5)
    returned = [
        plots.plot_clusters(iris, choice.shown, ax=axes[0]),
        plots.plot_errors(choice, ax=axes[1]),
        plots.plot_scores(choice, ax=axes[2]),
        plots.plot_merge_errors(tree, ax=axes[3]),
        plots.plot_dendrogram(tree, ax=axes[4]),
    ]
    assert all(each is figure for each in returned)
    assert [ax.has_data() for ax in figure.axes] == [True] * 5


def test_rows_that_were_not_clustered_are_refused(iris):
    with pytest.raises(covey.CoveyError, match="150 rows were clustered"):
        plots.plot_clusters(iris[:9], covey.kmeans(iris, 2))
    with pytest.raises(covey.CoveyError, match="the cut has 9"):
        plots.plot_dendrogram(covey.hac(iris), covey.hac(iris[:9]).cut(k=2))


def test_plots_load_no_renderer_and_no_pyplot():
    heavy = {"jinja2", "docx", "typst", "polars", "matplotlib.pyplot"}
    code = f"import sys, covey.report.plots; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_an_infinite_score_is_marked_inside_its_axes():
    rows = np.repeat([0.0, 2, 4, 5, 6, 8], [23, 27, 38, 1, 10, 2])
    figure = plots.plot_scores(covey.choose_level(covey.hac(rows), range(1, 7)))
    drawn(figure)
    (mark,) = figure.axes[1].texts
    assert mark.get_position()[0] == 6 < figure.axes[1].get_xlim()[1]


def test_the_scatter_shows_loadings_and_the_names_of_few_rows(iris):
    rows, columns = iris[::5], ["sepal length", "sepal width", "petal length", "petal width"]
    names = [f"plant {at}" for at in range(30)]
    ax = drawn(plots.plot_clusters(rows, covey.kmeans(rows, 2), columns=columns, names=names))
    assert [text.get_text() for text in ax.texts[2:]] == names
    tips = {text.get_text(): text.xy for text in ax.child_axes[0].texts if text.get_text()}
    loadings = np.abs(np.linalg.svd(rows - rows.mean(axis=0)).Vh[:2].T)
    drawn_loadings = np.abs([tips[name] for name in columns])
    assert drawn_loadings / drawn_loadings.max() == pytest.approx(loadings / loadings.max())


def test_a_dendrogram_shows_each_branchs_classes():
    tree = covey.hac(np.array([[0.0], [1], [2], [3], [50], [51]]))
    figure = plots.plot_dendrogram(tree, leaves=2, classes=["$a", "$a", "$a", "b", "b", "b"])
    bands = [patch.get_data() for patch in drawn(figure).patches]
    heights = np.array([band.values - band.baseline for band in bands])
    assert sorted((heights / heights.sum(axis=0)).round(9).T.tolist()) == [[0, 1], [0.75, 0.25]]
    assert len(figure.legends[0].texts) == 2


def test_the_heat_map_puts_rows_and_columns_in_their_best_order():
    random = np.random.default_rng(0)
    heights, widths = random.permutation(40) ** 1.5, random.permutation(6) ** 1.5
    names = [str(height) for height in heights]
    figure = plots.plot_heatmap(
        heights[:, None] + widths, (heights > 90).astype(int), names=names, scale=False
    )
    drawn(figure)
    strip, ax = (each for each in figure.axes if each.images)
    cells = np.asarray(ax.images[0].get_array())
    assert all(len(np.unique(np.sign(np.diff(cells, axis=axis)))) == 1 for axis in (0, 1))
    shown = [float(label.get_text()) for label in ax.get_yticklabels()]
    assert shown == pytest.approx(cells.min(axis=1))
    colors = [to_hex(color).upper() for color in strip.images[0].get_array()[:, 0]]
    assert colors == [style.color(int(height > 90)) for height in shown]


def test_a_large_heat_map_keeps_groups_together_and_copes_with_gaps():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=5000)
    rows = np.column_stack([random.normal(size=(5000, 2)) + 30 * labels[:, None], np.ones(5000)])
    rows[7, 2] = np.nan
    figure = plots.plot_heatmap(rows, labels, classes=labels)
    drawn(figure)
    cells = [each for each in figure.axes if each.images][-1].images[0].get_array()
    assert len(cells) == 2000
    assert np.count_nonzero(np.diff(cells.sum(axis=1) > 0)) == 1


def test_a_heat_map_of_very_many_rows_is_of_a_sample_with_every_cluster(monkeypatch):
    monkeypatch.setattr("covey.report.plots.subject._MOST_DRAWN", 100)
    labels = (np.arange(1000) == 7).astype(int)
    figure = plots.plot_heatmap(np.column_stack([np.arange(1000), labels * 9]), labels)
    strip, ax = (each for each in figure.axes if each.images)
    assert ax.get_ylabel().startswith("1,000 rows (")
    is_lone = ax.images[0].get_array().max(axis=1) > 5
    assert [to_hex(each).upper() for each in strip.images[0].get_array()[is_lone, 0]] == [
        style.color(1)
    ]


def test_profiles_and_silhouettes_show_the_results_numbers(examples):
    table = covey.read_table(examples / "Iris.csv")
    fit = covey.kmeans(table, 3)
    ax = drawn(plots.plot_profiles(table, fit))
    assert ax.get_yticklabels()[0].get_text() == "petal_length"
    assert [text.get_text() for text in ax.texts[:4]] == ["4.4", "1.5", "5.7", "3.8"]
    ax = drawn(plots.plot_silhouettes(table, fit))
    assert [len(patch.get_data().values) for patch in ax.patches] == [62, 50, 38]
    assert ax.lines[1].get_xdata()[0] == pytest.approx(covey.silhouette(table, fit.labels))


def test_a_notebook_that_has_not_loaded_pyplot_can_show_a_plot(iris):
    png, _ = plots.plot_dendrogram(covey.hac(iris[:5]))._repr_png_()
    assert png.startswith(b"\x89PNG")


def test_plots_of_a_mixed_table_name_its_prepared_columns(examples):
    table = covey.read_table(examples / "customers.csv", columns=["channel", "age", "basket"])
    fit = covey.kmeans(table, 4)
    layer = drawn(plots.plot_clusters(table, fit)).child_axes[0]
    tips = {text.get_text(): text.xy for text in layer.texts if text.get_text()}
    assert any("store" in name for name in tips)
    ages = [table.values[fit.labels == label, 1].mean() for label in range(4)]
    centers = np.array([badge.xy for badge in layer.figure.axes[0].texts])
    assert (centers @ tips["age"]).argmax() == np.argmax(ages)
    names = plots.plot_heatmap(table, fit).axes[3].get_xticklabels()
    assert any("store" in name.get_text() for name in names)


def test_noise_is_grey_and_counted():
    rows = np.array([[0.0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9], [50, 0]])
    cut = covey.hac(rows).cut(k=2, min_size=3, noise=True)
    ax = drawn(plots.plot_clusters(rows, cut))
    assert [text.get_text() for text in ax.get_legend().texts] == ["1 (3)", "2 (3)", "none (1)"]
    assert (ax.lines[-1].get_color(), ax.lines[-1].get_xdata().tolist()) == (style.MUTED, [50])


@pytest.mark.parametrize(
    "plot", [plots.plot_clusters, plots.plot_heatmap, plots.plot_profiles, plots.plot_silhouettes]
)
def test_the_answer_of_cluster_can_be_plotted(examples, plot):
    table = covey.read_table(examples / "customers.csv", columns=["channel", "age", "basket"])
    figure = plot(table, covey.cluster(table, k=3))
    drawn(figure)
    texts = {text.get_text()[:1] for text in figure.findobj(Text)}
    assert "3" in texts or len(figure.legends[0].texts) == 3


def test_a_cut_with_strays_shows_its_main_branches_and_numbers_rings_on_them():
    turns = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    ring = np.column_stack([np.cos(turns), np.sin(turns)])
    strays = np.column_stack([np.arange(6, 66.0).cumsum() + 5, np.zeros(60)])
    rows = np.vstack([ring, 5 * ring, strays])
    tree = covey.hac(rows)
    cut = tree.cut(k=2, min_size=100, noise=True)
    ax = drawn(plots.plot_dendrogram(tree, cut, leaves=10, classes=cut.labels))
    assert all(text.startswith("(") for text in tick_texts(ax))  # no single row takes a place
    assert max(y for link in ax.collections[0].get_segments() for _, y in link) == pytest.approx(4)
    assert sorted(text.get_text() for text in ax.texts) == ["1", "2"]
    badges = drawn(plots.plot_clusters(rows, cut)).texts
    assert sorted(np.hypot(*badge.xy) for badge in badges) == pytest.approx([1, 5])


def test_plots_for_a_phone_are_narrow_and_lose_no_text_at_the_edges(iris):
    found, tree = covey.cluster(iris, k=3), covey.hac(iris, "ward")
    with style.for_phone():
        figures = [plots.plot_clusters(iris, found), plots.plot_profiles(found)]
        figures.append(plots.plot_dendrogram(tree, tree.cut(k=3)))
    assert found.profiles.names[0][:20] in figures[0].legends[0].texts[0].get_text()
    for figure in figures:
        figure.draw_without_rendering()
        box = figure.get_tightbbox()
        assert -0.01 < box.x0 < box.x1 < style.PHONE_WIDTH + 0.01
    assert plots.plot_profiles(found).get_figwidth() == style.WIDTH
