"""Small made-up programs: LLVM IR with random control flow, and kernels whose mix decides their curves."""

import numpy as np
import pandas as pd

KINDS = ("add", "mul", "sub", "xor")


def random_function(seed, name="f", most_blocks=7):
    """Any block may jump to any but the entry, so there are dead blocks and loops with several ways in."""
    rng = np.random.default_rng(seed)
    blocks = int(rng.integers(2, most_blocks + 1))
    lines = [f"define i32 @{name}(i32 %a, i32 %b, i1 %c) {{"]
    for block in range(blocks):
        lines.append(f"b{block}:")
        for place in range(rng.integers(1, 4)):
            first, second = rng.choice(["%a", "%b", "7"], 2)
            lines.append(f"  %v{block}.{place} = {rng.choice(KINDS)} i32 {first}, {second}")
        one, two, three = (f"label %b{target}" for target in rng.integers(1, blocks, 3))
        ends = [f"br {one}", f"br i1 %c, {one}, {two}", f"switch i32 %a, {one} [ i32 1, {two} i32 2, {three} ]"]
        lines.append(f"  {rng.choice([*ends, 'ret i32 %a'])}")
    return "\n".join([*lines, "}", ""])


def write_ir(folder, programs=5, functions=12, first_seed=0):
    for program in range(programs):
        seeds = range(first_seed + program * functions, first_seed + (program + 1) * functions)
        path = folder / f"p{first_seed + program}" / "main.ll"
        path.parent.mkdir(parents=True)
        path.write_text("".join(random_function(seed, f"f{seed}") for seed in seeds))
    return folder


def write_kernels(folder, apps=12):
    """Writes APP.ops for each and for `fresh`, which is mostly loads. Returns the runs of all but that one."""
    rng = np.random.default_rng(0)
    others = ["fma.f32", "add.s32", "sin.f32", "and.b32", "ld.shared.f32", "mov.u32"]
    folder.mkdir(exist_ok=True)
    runs = []
    for name, loads in [*((f"k{n:02}x", n % 2 * 0.7 + 0.01 * n) for n in range(apps)), ("fresh", 0.75)]:
        rest = rng.choice(others, 200 - round(200 * loads), p=rng.dirichlet(np.full(len(others), 0.3)))
        (folder / f"{name}.ops").write_text("\n".join(["ld.global.f32"] * round(200 * loads) + list(rest)))
        seconds, watts = rng.uniform(5, 50), rng.uniform(100, 200)
        for clock in 1000, 1500, 2000:
            time = seconds * (loads + (1 - loads) * 2000 / clock)
            runs.append((name, clock, time, watts * (0.4 + 0.6 * clock / 2000)))
    return pd.DataFrame(runs, columns=["app", "freq_mhz", "runtime_s", "power_w"]).query("app != 'fresh'")
