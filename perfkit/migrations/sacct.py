"""The jobs that releases 1 and 2 found in sacct's output. Frozen: stored settings count these rows.

Each job was its last record, with every step of that id. Parts of a heterogeneous job were jobs, any energy was
believed, and aligned lines ended with their ruler.
"""

import re
from collections import defaultdict

from perfkit.tables.collectors import sacct
from perfkit.tables.collectors.sacct_records import no_jobs, read_records
from perfkit.tables.parts import Accounts, File, SlurmJob
from perfkit.tables.table import ReadOptions


def read(file: File, options: ReadOptions) -> Accounts | None:
    text = file.text
    ruler = re.search(r"^-+( -+)+", text[:20_000], re.MULTILINE)
    if ruler:
        text = "\n".join(line[: len(ruler[0])] for line in text.split("\n"))
    cut = File(file.name, text.encode(), file.notes, file.losses, encoding="utf-8")
    records = read_records(cut, sacct.FIELDS)
    if records is None:
        return None
    jobs = {}
    steps: dict[tuple[str, str], dict[str, SlurmJob]] = defaultdict(dict)
    for row in sacct.rows_of(file, records):
        job, _, step = row.ids[0].partition(".")
        if step.isdigit():
            steps[row.cluster, job][step] = row
        elif not step and " " not in job:  # a job whose id was cut was left out
            jobs[row.cluster, job] = row
    if not jobs:
        raise no_jobs(file)
    return Accounts([sacct.with_steps(job, steps[key]) for key, job in jobs.items()])
