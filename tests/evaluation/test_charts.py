from xml.etree import ElementTree

import pytest

from semicrf.evaluation import line_chart


def drawn(chart, tag):
    return list(ElementTree.fromstring(chart).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def test_points_lie_in_proportion_and_names_stay_text():
    chart = line_chart({"<b>&\0": [(0, 0), (1, 25), (4, 100)], "other": [(0, float("nan"))]}, "x<", "y>")
    (x0, y0), (x1, y1), (x2, y2) = ((float(c.get("cx")), float(c.get("cy"))) for c in drawn(chart, "circle"))
    assert (x1 - x0) / (x2 - x0) == (y0 - y1) / (y0 - y2) == 0.25
    assert y2 < y0
    assert {"<b>&\ufffd", "other", "x<", "y>", "100"} <= {text.text for text in drawn(chart, "text")}


@pytest.mark.parametrize("points", [[], [(1, 5)], [(1, 5), (2, 5)]])
def test_a_flat_or_empty_series_is_drawn(points):
    assert len(drawn(line_chart({"a": points}, "x", "y", x_ticks={1: "one"}), "circle")) == len(points)
