import pandas as pd
from click.testing import CliRunner

from perfkit.cli.commands.example import example
from perfkit.decisions.changes import changes_in
from perfkit.loading import load_runs, load_table
from perfkit.runs.build import is_simulated
from perfkit.runs.examples import energy_source, example_source, simulate_energy
from perfkit.runs.examples.energy import upgrade_source
from perfkit.settings import Settings


def test_the_command_writes_either_example(tmp_path):
    for arguments, source in (([], example_source()), (["--name", "energy"], energy_source())):
        path = tmp_path / source.name
        assert CliRunner().invoke(example, [*arguments, "-o", str(path)]).exit_code == 0
        assert path.read_bytes() == source.data


def test_the_upgrade_has_noise_of_its_own_and_only_what_it_altered_is_found(tmp_path):
    path = tmp_path / "upgrade.csv"
    assert CliRunner().invoke(example, ["--name", "upgrade", "-o", str(path)]).exit_code == 0
    assert path.read_bytes() == upgrade_source().data
    assert (pd.read_csv(path)["PAPI_TOT_INS"] != simulate_energy()["PAPI_TOT_INS"]).all()
    result = changes_in(load_table([energy_source()], Settings()), Settings(), [upgrade_source()])
    changed = result.apps.query("quantity == 'runtime' and verdict in ('worse', 'better')")
    assert changed.set_index("app")["verdict"].to_dict() == {
        "chemistry": "worse",
        "seismic": "worse",
        "mesher": "better",
    }
    assert result.simulated


def test_it_is_labelled_simulated_and_physically_possible():
    table = load_table([energy_source()], Settings())
    runs = load_runs(table, Settings())
    assert is_simulated(table)
    assert (len(runs.app_names), len(runs.rows)) == (14, 224)
    assert (runs.impossible, runs.faults) == ((), ())
    assert runs.has_gaps


def test_the_best_configuration_differs_between_applications():
    runs = simulate_energy()
    best = runs.loc[pd.Series(runs.runtime_s * runs.power_w).groupby(runs.app).idxmin()]
    assert best.freq_mhz.nunique() >= 3
    assert best.cores.nunique() >= 2
