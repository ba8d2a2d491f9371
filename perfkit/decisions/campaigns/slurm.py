"""A campaign as one script that submits job arrays. Each job hands its run back to `perfkit measure`."""

import math
import shlex
import sys
from collections import defaultdict
from pathlib import Path

from perfkit.decisions.campaigns.campaign import ENERGY, Campaign, Run
from perfkit.decisions.campaigns.counters import USUAL_EVENTS
from perfkit.decisions.campaigns.records import OUTPUT
from perfkit.errors import PerfkitError
from perfkit.files import write_atomically
from perfkit.tables.collectors.planned import SCRIPT_START

LONGEST_ARRAY = 1000  # Slurm's default limit
SPARE_MINUTES = 5
FEWEST_SLOTS = 4  # that a processor is taken to have, in working out a job's time limit
_RELEASE_2_START = "#!/bin/bash\n#SBATCH --job-name=perfkit-plan\n"

_SCRIPT = """\
{start}
# Start this file with bash, followed by your options for sbatch, such as --account and --partition.
# It submits a job array for each size of run. Started again, it submits only the runs that have left no result.
set -euo pipefail
script=$(realpath "$0")
{change_folder}folder={folder}
python={python}
[[ -x $python ]] || python=python3

# submit "OPTIONS" RUN...
submit() {{
    local options=$1 runs=() run
    shift
    for run; do [[ -e $folder/$run.json ]] || runs+=("$run"); done
    ((${{#runs[@]}})) || return 0
    sbatch --array="1-${{#runs[@]}}" $options --output="${{folder//%/%%}}/{output}/job-%A_%a.txt" \\
        ${{yours[@]+"${{yours[@]}}"}} "$script" "${{runs[@]}}"
}}

if [[ -z ${{SLURM_ARRAY_TASK_ID:-}} ]]; then
    "$python" -P -m perfkit --version > /dev/null  # the jobs need it
    mkdir -p -- "$folder/{output}"
    yours=("$@")
{submissions}
    exit
fi

exec "$python" -P -m perfkit measure - --output="$folder" --task="${{!SLURM_ARRAY_TASK_ID}}" <<'{end}'
{campaign}
{end}
"""


def slurm_script(campaign: Campaign, folder: Path, start_in: Path | None = None) -> str:
    """A bash script that holds the whole campaign. Commands run in `start_in`, or else where the script is started."""
    arrays = defaultdict(list)
    for run in campaign.runs:
        arrays[tuple(run.resources.slurm_options())].append(run)
    submissions = []
    for size, runs in arrays.items():
        options = [*size, f"--time={max(_minutes(campaign, run) for run in runs)}"]
        if campaign.layout and ENERGY in campaign.layout.needs:
            options.append("--exclusive")
        for first in range(0, len(runs), LONGEST_ARRAY):
            names = [run.name for run in runs[first : first + LONGEST_ARRAY]]
            submissions.append(" \\\n        ".join([f'    submit "{" ".join(options)}"', *names]))
    end = "END_OF_CAMPAIGN"
    while end in campaign.text:
        end += "_"
    return _SCRIPT.format(
        start=SCRIPT_START,
        change_folder=f"cd {shlex.quote(str(start_in))}\n" if start_in else "",
        folder=shlex.quote(str(folder)),
        python=shlex.quote(sys.executable),
        output=OUTPUT,
        submissions="\n".join(submissions),
        campaign=campaign.text.replace("\r\n", "\n").rstrip(),
        end=end,
    )


def _minutes(campaign: Campaign, run: Run) -> int:
    """Enough for every execution to reach its own limit. Only the job finds out how many passes it needs."""
    events = USUAL_EVENTS if run.events is None else run.events
    per_pass = max(1, min(campaign.slots or FEWEST_SLOTS, FEWEST_SLOTS) - 2)  # beside cycles and instructions
    passes = run.most_passes or max(1, math.ceil(len(events) / per_pass))
    return SPARE_MINUTES + math.ceil((campaign.warmup + passes) * run.time_limit / 60)


def write_script(path: Path, text: str) -> None:
    """Write the script, and its folder if need be. It replaces only a script of perfkit's."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.read_bytes().startswith((SCRIPT_START.encode(), _RELEASE_2_START.encode())):
            raise PerfkitError(f"{path} exists, and perfkit did not write it.", "Choose another folder.")
    except OSError as error:
        raise PerfkitError(f"{path} cannot be written: {error.strerror}.", "Choose another folder.") from error
    write_atomically(path, text.encode(errors="surrogateescape"))
