"""What a column's name says about it, whatever its case, spacing or punctuation."""

import re
from functools import lru_cache


@lru_cache(maxsize=8192)
def words(name: str) -> str:
    """The name as lower-case words with single spaces: "CPU(4) Freq_MHz" becomes "cpu 4 freq mhz"."""
    spaced = re.sub(r"/\s*s(ec(ond)?)?\b", " per second", name.lower()).replace("%", " pct ")
    return " ".join(re.findall(r"[^\W_]+", spaced))


class Says:
    """A test for whole words or phrases in a column's name. In the pattern, `_` is an optional space."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(rf"\b(?:{pattern.replace('_', ' ?')})\b")

    def __call__(self, name: str) -> bool:
        return self._pattern.search(words(name)) is not None


# Best first.
APPLICATION = tuple(
    Says(pattern)
    for pattern in (
        r"^(app|application)s?(_name)?$",
        r"^(benchmark|bench|workload|program|programme|code|kernel|executable|exe|binary)s?(_name)?$",
        r"^(name|test|test_name|test_case|job_name|case|command|cmd)$",
        r"app|application|benchmark|workload|program",
    )
)
WALL_TIME = (
    Says(r"^(run|wall|wall_clock|elapsed|exec|execution|real|total)_time( \w{1,12})?$"),
    Says(r"^(wall|wall_clock|elapsed|elapsed_raw|duration|time|seconds|secs)( (s|secs?|seconds|[mnuµμ]s|min|h))?$"),
    Says(r"run_time|wall_time|duration|elapsed|^time"),
)
PASS_TIME = Says(r"^wall (?!(time|clock|s|secs?|seconds|[mnuµμ]s|min|h)( \w+)?$)\w+|^(wall|run)_time pass \w+")
ANY_TIME = Says(r"time|latency")
NOT_A_TIME = Says(r"steps?|limit")
SPREAD = Says(r"std|std_dev|stdev|sd|var|variance|err|error|cv|spread")
EXTREME = Says(r"min|max|mean|avg|median")
SYSTEM_TIME = Says(r"sys|system")
CPU_TIME = Says(r"cpu_time|task_clock|^cpu_clock( (u|ms|msec))?$|total_cpu|user_time|sys(tem)?_time")
TIMESTAMP = Says(r"time_stamp|date|date_time|^(start|end|submit|finish)(ed)?(_time)?( (at|s|[mnu]s))?$")
CYCLE_LIKE = Says(r"cycles?(_count)?|cyc|clk|clocks|(actual|max) cpu clock|ticks|^slots|topdown")
ALL_CYCLES = Says(r"(elapsed|total|cpu|core)_cycles|cycle_count|^cycles")
STALLS = Says(r"stall\w*|stl")
ALL_INSTRUCTIONS = Says(r"^(total |retired |executed )?(instructions?|instr|insts?|insns?)( (count|total|retired))?$")
CLOCK = Says(r"freq|frequency|[mgk]hz|^clock$|clock_(speed|rate)")
OTHER_CLOCK = Says(r"mem|memory|dram|uncore|output|checkpoint|dump|sampl\w+")
CORES = Says(r"^(n|num|no|number of|total|alloc)?_(cores?|cpus)( count)?$")
WORKERS = Says(r"^(n|num|no|number of)?_(mpi|omp|hw)?_(num)?_(ranks|threads|procs|processes|tasks|pes)$|^(np|nproc)$")
PER_RANK = Says(r"(threads|cpus|cores) per (rank|task|process|pe)")
PER_NODE = Says(r"(cores|cpus|n?ranks|n?tasks|procs|processes) per node|^ppn$")
NODES = Says(r"^(n|num|number of)?_nodes$")
HARDWARE = Says(r"^(node|host|device|kernel)$")
KNOB = Says(r"power_(cap|limit)|(sampl\w+|learning)_rate")
REPEAT = Says(r"^(repeat|repetition|rep|run|trial|replicate|iteration|iter)( (no|nr|num|number|id|index))?$")
LABEL = Says(
    r"^(unnamed.*|index|row|cpu|core|thread|rank|pid|job|job_id|kernel|device|file|path|host|host_name|node|"
    r"node_list|user|status|state|notes?|comments?|exit_code)$|id$|samples"
)
POWER = Says(r"power|watts?|pwr")
ELECTRICAL = Says(r"power|watts?|pwr|energy|joules?|volt|volts|voltage|current|amps?|edp")
OUTCOME = Says(r"temp|temperature|speed_up|(parallel|scaling)_efficiency|^efficiency$|^eta$")
RATE = Says(r"per_second|per_sec|throughput|bandwidth|[kmgt]flops|[kmg]ips|[kmg]bps|[mg]ops|rate")
PER_CYCLE = Says(r"ipc|cpi|per_(active_)?cycle|cycles per")
RATIO = Says(
    r"ratio|(miss|hit|mispred\w*?)_rate|per (?!sec)\w+|pct|percent|fraction|share|ipc|cpi|mpki|utili[sz]\w+|efficiency"
)
EVENT = Says(
    r"papi|0x[0-9a-f]+|miss(es)?|hits?|refills?|inst\w*|branch(es)?|faults|loads?|stores?|events?|cntr|counter|"
    r"transactions|requests?|rqsts|operations?|ops|switches|migrations|retired|access(es)?|cycles?|exception|incr|"
    r"(actual|max) cpu clock"
)
SETTING = Says(r"size|input|grid|block|tile|n[xyz]|nodes|n_nodes|class|version|mode|compiler|machine|opt|batch")
