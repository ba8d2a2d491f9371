"""No module of perfkit imports itself through others, not even inside a function or under TYPE_CHECKING."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_there_is_no_import_circle():
    graph = grimp.build_graph("perfkit", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) - {module} for module in graph.modules}
    assert "perfkit.models.settings" in imports["perfkit.settings"]
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" -> ".join(reversed(error.args[1])))
