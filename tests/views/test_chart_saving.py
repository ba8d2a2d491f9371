import pytest

import perfkit
from perfkit.errors import PerfkitError
from perfkit.runs.examples import simulate
from perfkit.views.charts import files
from perfkit.views.charts.runs import predicted_against_measured

NAME = "</script><b>x"


@pytest.fixture(scope="module")
def result():
    frame = simulate(4)
    return perfkit.score(frame.replace({"app": {frame["app"].iloc[0]: NAME}}), model="ridge")


def test_a_name_cannot_end_the_script_of_a_saved_chart(result, tmp_path):
    result.chart().properties(width=300).save(tmp_path / "chart.html")
    for html in (tmp_path / "chart.html").read_text(), result.chart().to_html():
        assert NAME not in html
        assert NAME.replace("<", "\\u003c") in html


def test_an_image_is_refused_where_drawing_would_kill_python(result, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "why_no_images", lambda: "`ulimit -v` is too low.")
    with pytest.raises(PerfkitError, match="ulimit"):
        result.chart().save(tmp_path / "chart.svg")


def test_the_diagonal_is_no_data(result):
    data = files.Figure(predicted_against_measured(result.score)).data()
    assert len(data) == len(result.score.runs.y)
