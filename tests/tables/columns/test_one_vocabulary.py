"""Only tables/columns may decide what a name means. Elsewhere, ask `meaning(name)`, or add to vocabulary.csv."""

import ast
import re
from pathlib import Path

import pytest

from perfkit.tables.columns import Kind, meaning

ROOT = Path(__file__).resolve().parents[3]
EXEMPT = (
    "perfkit/tables/columns/",
    "perfkit/tables/collectors/",  # the fixed output of tools, and not names that people chose
    "perfkit/tables/files/",  # names of files and folders
    "perfkit/migrations/paths.py",  # likewise
    "perfkit/decisions/code/instructions.py",  # the syntax of PTX
    "perfkit/decisions/code/shares.py",  # opcodes
    "perfkit/decisions/campaigns/command.py",  # the syntax of the shell and of MPI's launchers
)
# A piece of each other pattern that has a word of the vocabulary in it, but gives no column a meaning.
ALLOWED = (
    "/_stcore/",  # the server's routes
    "eta|cpi|COLUMN",  # help for an option
    "[MG]Hz",  # a cell that holds a number
    r"(cpu|core|thread|rank) ?\d+",  # a cell that holds a worker's number
    "__index_level_",  # what pandas writes in place of a name
    "AcctGatherEnergyType",  # a line of Slurm's configuration
)
REGEX_CALLS = {"compile", "search", "match", "fullmatch", "findall", "finditer", "contains", "extract"}
FOLDING_CALLS = {"lower", "upper", "casefold", "spelling", "words"}


def called(node):
    if isinstance(node, ast.Call):
        return getattr(node.func, "attr", None) or getattr(node.func, "id", None)
    return None


def texts(node):
    return [part.value for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str)]


def folds_case(node):
    return any(called(part) in FOLDING_CALLS for part in ast.walk(node))


def patterns(node):
    """The texts that this expression matches against something: as a regex, or whatever its case."""
    if called(node) in REGEX_CALLS and node.args:
        return texts(node.args[0])
    if called(node) in ("startswith", "endswith") and folds_case(node.func):
        return texts(node)
    if isinstance(node, ast.Compare) and folds_case(node):
        return texts(node)
    if isinstance(node, ast.Constant) and isinstance(node.value, str) and re.search(r"[a-z?]\|[a-z(]", node.value):
        return [node.value]
    return []


def name_patterns(source):
    found = set()
    for node in ast.walk(ast.parse(source)):
        for pattern in patterns(node):
            has_word = any(meaning(word).kind is not Kind.UNKNOWN for word in re.findall(r"[A-Za-z]{2,}", pattern))
            if has_word and not any(piece in pattern for piece in ALLOWED):
                found.add((node.lineno, pattern))
    return sorted(found)


def test_no_name_patterns_outside_the_vocabulary():
    found = []
    for path in [*ROOT.glob("perfkit/**/*.py"), *ROOT.glob("pages/*.py")]:
        place = path.relative_to(ROOT).as_posix()
        if not place.startswith(EXEMPT):
            found += [f"{place}:{line}: {text}" for line, text in name_patterns(path.read_text(encoding="utf-8"))]
    assert found == []


@pytest.mark.parametrize(
    "source",
    [
        'SIZE = Says("size|problem")',
        're.search("power", name)',
        'frame.columns.str.contains("time")',
        '"clock" in name.lower()',
        'name.lower().endswith("id")',
        'spelling(name) in ("cores", "cpus")',
    ],
)
def test_a_name_pattern_is_noticed(source):
    assert name_patterns(source)
