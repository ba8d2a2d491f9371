"""LLVM IR into graphs and exact labels."""

import re
import shutil
import subprocess
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfkit.decisions.code.corpus import Corpus
from perfkit.decisions.code.dataflow import ANALYSES
from perfkit.decisions.code.instructions import ir_functions
from perfkit.decisions.code.llvm import Parser
from perfkit.tables.table import Source
from tests.decisions.code.programs import random_function

pytestmark = pytest.mark.code

C = """
struct pair { int a, b; };
int pick(struct pair *p, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        switch (p[i].a) { case 1: sum += p[i].b; break; case 2: continue; case 9: return -1; default: sum--; }
    return sum;
}
"""


@pytest.fixture(scope="module")
def read():
    with closing(Parser()) as parser:
        yield lambda text: ir_functions(parser.text_of(text.encode()))


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def labelled(function, analysis, root):
    return set(np.flatnonzero(ANALYSES[analysis].labels(function, root)).tolist())


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_labels_agree_with_brute_force_on_the_source_text(read, seed):
    text = random_function(seed)
    (function,) = read(text)
    lines, starts = [], {}
    for line in text.splitlines()[1:-1]:
        if line.endswith(":"):
            starts[line[:-1]] = len(lines)
        else:
            lines.append(line)

    def paths(path):
        yield path
        line = lines[path[-1]]
        for step in {path[-1] + 1} if " = " in line else {starts[to] for to in re.findall(r"%(b\d+)", line)}:
            if step not in path:
                yield from paths([*path, step])

    def expression(line):
        opcode, _, *operands = line.partition(" = ")[2].replace(",", "").split()
        return opcode, operands if opcode == "sub" else sorted(operands)

    from_entry = list(paths([0]))
    for root, line in enumerate(lines):
        assert labelled(function, "reachability", root) == {path[-1] for path in paths([root])}
        escaping = {path[-1] for path in from_entry if root not in path}
        assert labelled(function, "dominance", root) == {path[-1] for path in from_entry} - escaping
        same = {n for n, other in enumerate(lines) if " = " in line and " = " in other}
        assert labelled(function, "subexpressions", root) == {
            n for n in same if expression(lines[n]) == expression(line)
        }


def test_dominance_agrees_with_llvms_own_tree(read):
    text = "".join(random_function(seed, f"f{seed}", most_blocks=14) for seed in range(80))
    command = [tool("opt"), "-passes=print<domtree>", "-disable-output"]
    trees = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stderr
    for function, tree in zip(read(text), trees.split("DominatorTree for function")[1:], strict=True):
        starts = {line.partition(":")[0]: n for n, line in enumerate(function.lines) if re.match(r"b\d+:", line)}
        nodes = [(int(depth), name) for depth, name in re.findall(r"\[(\d+)\] %(b\d+)", tree)]
        assert nodes
        for place, (depth, name) in enumerate(nodes):
            end = next((n for n in range(place + 1, len(nodes)) if nodes[n][0] <= depth), len(nodes))
            found = labelled(function, "dominance", starts[name]) & set(starts.values())
            assert found == {starts[below] for _, below in nodes[place:end]}


def test_operands_lead_to_their_definitions_and_only_equal_expressions_match(read):
    (function,) = read(
        """declare i32 @g()
        define i32 @"odd name"(i32 %a, ptr %p) {
          %x = add nsw i32 %a, 1
          %y = add i32 1, %a
          %less = icmp slt i32 %x, %y
          %more = icmp slt i32 %y, %x
          %four = getelementptr [4 x i8], ptr %p, i32 %x
          %five = getelementptr [5 x i8], ptr %p, i32 %x
          %c = call i32 @g()
          %d = call i32 @g()
          ret i32 %d
        }"""
    )
    assert function.name == "odd name"
    assert function.tokens[:3] == ["add.i32", "add.i32", "icmp.slt.i32"]
    assert [function.operands[n] for n in (2, 3, 8)] == [[0, 1], [1, 0], [7]]
    assert function.expressions == [0, 0, 2, 3, 4, 5, -1, -1, -1]


def compiled(*flags, source=C, language="c"):
    command = [tool("clang"), "-x", language, "-", "-emit-llvm", "-o", "-", *flags]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=True).stdout


def test_clangs_text_bitcode_and_debug_build_give_one_graph():
    files = {"text.ll": compiled("-S"), "bits.bc": compiled("-c"), "debug.bc": compiled("-c", "-g")}
    corpus = Corpus.of_sources([Source(name, content) for name, content in files.items()])
    assert len({entry.digest for (entry,) in corpus.programs.values()}) == 1
    function = corpus.function(corpus.programs["bits"][0])
    assert len(function.successors[function.tokens.index("switch.i32")]) == 4


def test_a_call_that_may_throw_has_both_its_successors():
    source = "void g(); int f() { try { g(); } catch (int) { return 1; } return 0; }"
    corpus = Corpus.of_sources([Source("throws.ll", compiled("-S", source=source, language="c++"))])
    function = corpus.function(corpus.programs["throws"][0])
    assert len(function.successors[function.tokens.index("invoke.void")]) == 2
    assert ANALYSES["reachability"].labels(function, 0).all()


def test_damaged_files_are_named_and_the_others_kept():
    whole, rng = compiled("-c"), np.random.default_rng(0)
    sources = [Source("cut.bc", whole[:200]), Source("typo.ll", b"define void @f() {\n  rett void\n}")]
    for number in range(40):
        content = np.frombuffer(whole, np.uint8).copy()
        content[rng.integers(40, len(whole) - 200, 3)] = rng.integers(0, 256, 3)
        sources.append(Source(f"flipped{number}.bc", content.tobytes()))
    corpus = Corpus.of_sources([*sources, Source("good.bc", whole)])
    assert "good" in corpus.programs
    assert corpus.notes[0].startswith("Skipped cut.bc: ")
    assert corpus.notes[1].startswith("Skipped typo.ll: line 2: ")


def test_the_parser_outlives_its_child():
    text = random_function(0).encode()
    with closing(Parser()) as parser:
        before = parser.text_of(text)
        parser._child.kill()
        with pytest.raises(ValueError, match="LLVM gave up"):
            parser.text_of(text)
        assert parser.text_of(text) == before
