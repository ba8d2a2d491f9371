from click.testing import CliRunner

from perfkit.cli import main
from perfkit.runs.examples import simulate
from tests.made_up import written


def test_a_command_says_why_a_formula_is_not_used(tmp_path):
    runs = written(simulate(), tmp_path / "runs.csv")
    result = CliRunner().invoke(main, ["score", str(runs), "--model=ridge", "--jobs=1", "--formula=one = size / size"])
    assert "Note: Your feature one is not used: it is the same, or missing, in every run." in result.stderr
