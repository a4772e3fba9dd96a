import threading

from tests.report.examples import assessment, diagnosis
from tools.testing.clinician import until
from xcyt import charts
from xcyt.app.desktop.widgets import chart_view


def test_the_latest_chart_is_drawn_off_the_window_s_thread_and_saved(qtbot, monkeypatch, tmp_path):
    drawn = []

    def chart(score, **style):
        drawn.append((score, threading.get_ident()))
        return charts.densities(assessment(diagnosis=diagnosis(0.9, score=score)), **style)

    view = chart_view.ChartView(height=150, name="")
    qtbot.addWidget(view)
    view.show()
    pictures = []
    for scores in ([1], [2, 3, 4]):
        for score in scores:
            view.set_chart(chart, score)
        until(lambda: view.current)
        pictures.append(view.grab().toImage())
    assert pictures[0] != pictures[1]
    assert [score for score, _ in drawn] == [1, 4]
    assert threading.get_ident() not in dict(drawn).values()
    view.set_chart(chart, 4)
    until(lambda: len(drawn) == 3)
    view.hide()  # amid the drawing
    view.show()
    until(lambda: view.current)
    assert view.grab().toImage() == pictures[1]
    monkeypatch.setattr(chart_view, "ask_save_path", lambda *_: tmp_path / "chart.svg")
    view.actions()[0].trigger()
    assert "This case: +4.0" in (tmp_path / "chart.svg").read_text("utf-8")
