"""A time column for each machine."""

import pytest

from perfkit.errors import PerfkitError
from perfkit.tables import ReadOptions, Source, read
from perfkit.tables.reshape.machines import possible_times

BY_MACHINE = ReadOptions(machine_columns=("alder", "birch"))


def test_columns_named_after_machines_become_rows():
    files = [Source("runs.csv", b"app,alder,birch\nfft,1.5,2.5\nlu,3.5,4.5\n")]
    assert possible_times(read(files)) == ["alder", "birch"]
    frame = read(files, BY_MACHINE).frame
    assert frame["machine"].tolist() == ["alder", "alder", "birch", "birch"]
    assert frame["runtime_s"].tolist() == [1.5, 3.5, 2.5, 4.5]


def test_they_cannot_take_the_place_of_the_tables_own_time():
    files = [Source("runs.csv", b"app,runtime_s,alder,birch\nfft,9.5,1.5,2.5\nlu,8.5,3.5,4.5\n")]
    assert possible_times(read(files)) == []
    with pytest.raises(PerfkitError, match="another column for that time"):
        read(files, BY_MACHINE)
