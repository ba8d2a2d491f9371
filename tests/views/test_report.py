import hashlib
import html
import re

import pytest

from perfkit.diagnostics.diagnosis import diagnose
from perfkit.settings import Settings
from perfkit.tables.csv import csv_bytes
from perfkit.views.report import render
from perfkit.wording import percent
from tests.made_up import ODD_NAMES, RIDGE, clean, fresh_runner, oddly_named, runs_at, runs_of

SETTINGS = Settings(model=RIDGE)


def report(runs):
    runner = fresh_runner()
    diagnosis = diagnose(runner, runs, RIDGE)
    return render(runner, diagnosis, SETTINGS), diagnosis


def test_the_report_is_whole_self_contained_and_keeps_text_as_text():
    page, diagnosis = report(runs_of(oddly_named()))
    words = html.unescape(page)
    assert percent(diagnosis.score.error_pct) in words
    assert all(finding.summary in words for finding in diagnosis.findings)
    assert all(name in words for name in ODD_NAMES)
    assert hashlib.sha256(csv_bytes(oddly_named())).hexdigest() in page
    assert "simulated data" in page
    assert "scikit-learn" in page
    assert Settings.from_json(html.unescape(re.search("<pre>(.*)</pre>", page, re.S)[1])) == SETTINGS
    assert "script>" not in page
    sources = re.findall(r'<\w+ [^>]*(?:src|href)="([^"]*)"', page)
    assert len(sources) >= 8
    assert all(source.startswith("data:image/svg+xml") for source in sources)


def test_a_table_too_small_to_score_gets_a_report():
    assert "There is no score" in report(runs_of(clean(1)))[0]


@pytest.mark.parametrize("path", ["raw/powmon-a15", "raw/gemstone-xu3"])
@pytest.mark.slow
def test_reports_with_the_most_applications_are_under_2_mb(data, path):
    assert len(report(runs_at(data / path))[0].encode()) < 2e6
