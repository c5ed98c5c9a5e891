from xml.etree import ElementTree

import pytest

from shared.pages.plot import Chart, Mark, Panel


def drawn(points, **options):
    root = ElementTree.fromstring(Chart(Panel("A < B", "Turn", [Mark("line", points, "red")], **options)).svg)
    dots = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in root.findall(".//{*}circle")]
    return dots, {text.text: (float(text.get("x")), float(text.get("y"))) for text in root.findall(".//{*}text")}


def test_a_point_stands_at_its_labels():
    dots, labels = drawn([(1, 0.1), (4, 0.4), (5, 0.5)])
    assert dots[1] == pytest.approx((labels["4"][0], labels["40%"][1] - 4), abs=0.11)


def test_a_log_axis_spaces_equal_ratios_equally():
    (a, _), (b, _), (c, _) = drawn([(10, 1), (100, 1), (1000, 1)], log_x=True)[0]
    assert b - a == pytest.approx(c - b, abs=0.2)


@pytest.mark.parametrize("points", [[], [(1, 0)], [(7, 0.00001)], [(1, 0.1), (5000, 420)]])
def test_any_range_stays_in_the_picture_with_a_few_labels(points):
    dots, labels = drawn(points)
    assert len(dots) == len(points) and all(0 < x < 960 and 0 < y < 320 for x, y in dots)
    assert 3 <= sum(label.endswith("%") for label in labels) <= 7


def test_labels_that_would_overlap_are_left_out():
    labels = drawn([(0, 1)], x_ticks=[0, 1000, 1001, 9000])[1]
    assert "1,000" in labels and "1,001" not in labels
