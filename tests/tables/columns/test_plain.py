import pytest

from perfkit.tables.columns.plain import configuration_in_words, in_words, level_in_words, opening


def test_a_column_is_named_without_its_unit_and_an_unknown_one_keeps_its_name():
    expected = {
        "eta": "clock efficiency",
        "power_w": "power",
        "DRAM power [W]": "DRAM power",
        "A15 Power(W)": "A15 power",
        "joules = power_w * runtime_s": "joules = power_w * runtime_s",
        "runtime_s": "runtime",
        "freq_mhz": "clock",
        "mem_mhz": "memory clock",
        "ncore": "cores",
        "mpi_ranks": "MPI ranks",
        "PAPI_L2_DCM": "PAPI_L2_DCM",
        "LS_RD_BLK_S": "LS_RD_BLK_S",
        "my_score": "my_score",
    }
    assert {name: in_words(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"freq_mhz": 2000.0, "cores": 18}, "2000 MHz, 18 cores"),
        ({"freq_ghz": 2.4, "ncore": 1.0}, "2.4 GHz, 1 core"),
        ({"freq_mhz": 975, "mem_mhz": "810"}, "975 MHz, memory 810 MHz"),
        ({"machine": "icelake", "nodes": 4, "threads": 2}, "icelake, 4 nodes, 2 threads"),
        ({"power_cap_w": 200, "size": 30, "opt": "O2"}, "power cap 200 W, size 30, opt O2"),
        ({"freq_mhz": "turbo", "machine": "7"}, "freq_mhz turbo, machine 7"),
    ],
)
def test_a_configuration_is_given_in_units(settings, expected):
    assert configuration_in_words(settings) == expected


def test_a_range_has_its_unit_once():
    assert level_in_words("cores", 1, 18) == "1 to 18 cores"
    assert level_in_words("freq_mhz", 1000.0, 2400.0) == "1000 to 2400 MHz"


def test_a_sentence_opens_on_a_machine_and_with_any_other_setting():
    settings = [{"machine": "icelake", "cores": 18}, {"cores": 18}, {}]
    assert list(map(opening, settings)) == ["On icelake, 18 cores, ", "With 18 cores, ", ""]
