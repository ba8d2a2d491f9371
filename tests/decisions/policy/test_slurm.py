import re
import shutil
import subprocess

import pandas as pd
import pyarrow as pa
import pytest

import perfkit
from perfkit.decisions.policy.job_mix import NO_APP, match_names, name_rules
from tests.slurm import real_slurm

ODD = 'a"]=os.exit(3)--\\\n$(touch x)`y` $exact'
APPS = ["wrf", "wrf chem", "cp2k", "bt.C", "bt-c", "007", "Größe", ODD]
MATCHES = {"lmp": "cp2k", "post": None}
NAMES = {
    **{app: app for app in APPS},
    **{"WRF_run": "wrf", "wrf4": "wrf", "run-wrf.sh": "wrf", "wrf__chem.12": "wrf chem", "lmp_7": "cp2k"},
    **{"x-GRößE": "Größe", "CP2K9": "cp2k", "wrfplus": None, "wrf_post": None, "run_007": None, "bt c": None},
    **{"éwrf": None, "4wrf": None, "%[": None},
}


def table(apps=APPS, column="freq_mhz", top=2800):
    """Each application takes least energy at a clock of its own: the first at 100 below the top, and so on."""
    rows = [
        {"app": app, column: top - 100 * step, "runtime_s": 100 + number, "power_w": 150 if step == number + 1 else 200}
        for number, app in enumerate(apps)
        for step in range(len(apps) + 1)
    ]
    return pd.DataFrame(rows * 2)


def khz(app):
    return None if app is None else 1000 * (2700 - 100 * APPS.index(app))


@pytest.fixture(scope="module")
def files():
    return {name: data.decode() for name, data in perfkit.policy(table(), match=MATCHES).slurm_files().items()}


def test_names_match_as_whole_words():
    found = match_names(pa.array(list(NAMES)), name_rules(APPS, MATCHES))
    assert [None if app == NO_APP else APPS[app] for app in found] == list(NAMES.values())


def test_a_number_at_the_end_may_be_the_run_or_part_of_the_application():
    apps = ["code1", "code12", "lu 3 2", "wrf"]
    names = {"code1_run7": 0, "CODE12": 1, "code1_2": 0, "a-code12:7": 1, "LU.3.2.9": 2, "wrf#4": 3}
    names |= dict.fromkeys(["code", "code123", "lu_3", "xcode1", "12", ""], NO_APP)
    assert match_names(pa.array(list(names)), name_rules(apps, {})).tolist() == list(names.values())


@pytest.mark.skipif(not shutil.which("lua5.4"), reason="needs lua5.4")
def test_lua_matches_the_same_names(files, tmp_path):
    (tmp_path / "job_submit.lua").write_text(files["job_submit.lua"])
    (tmp_path / "ask.lua").write_text(
        'slurm = {NO_VAL = 4294967294, SUCCESS = 0}; dofile("job_submit.lua")\n'
        "for _, name in ipairs(arg) do local job = {name = name}; slurm_job_submit(job); print(job.cpu_freq_max) end"
    )
    printed = subprocess.check_output(["lua5.4", "ask.lua", *NAMES], cwd=tmp_path, text=True)
    assert printed.split() == [str(khz(app) or "nil") for app in NAMES.values()]


def test_names_stay_in_comments_for_the_shell(files):
    lines = [line for line in files["sbatch-options.txt"].splitlines() if line and not line.startswith("## ")]
    assert lines == [f"#SBATCH --cpu-freq={khz(app)}" for app in APPS]


@pytest.mark.slow
def test_a_real_slurm_gives_a_matching_job_its_clock(files):
    jobs = {
        "matching": ["--job-name=WRF_run"],
        "odd": [f"--job-name={ODD}"],
        "other": ["--job-name=wrfplus"],
        "own": ["--job-name=wrf", "--cpu-freq=1234000"],
        "governor": ["--job-name=wrf", "--cpu-freq=Performance"],
        "by_hand": ["--job-name=x", files["sbatch-options.txt"].split("#SBATCH ")[1].split()[0]],
    }
    with real_slurm(["JobSubmitPlugins=lua"], {"job_submit.lua": files["job_submit.lua"]}) as slurm:
        show = "srun sh -c 'scontrol show step $SLURM_JOB_ID.0'"
        for name, options in jobs.items():
            slurm.run("sbatch", f"--output={name}.out", *options, f"--wrap={show}")
        slurm.run(
            "sbatch", "--output=step.out", "--job-name=wrf", f"--wrap={show.replace('srun', 'srun --cpu-freq=999000')}"
        )
        steps = {"srun": slurm.run("srun", "--job-name=wrf", "sh", "-c", "scontrol show step $SLURM_JOB_ID.0").stdout}
        slurm.wait()
        steps |= {name: (slurm.folder / f"{name}.out").read_text() for name in [*jobs, "step"]}
        assert "error: job_submit" not in slurm.controller.output()
    asked = {name: re.search(r"(?:CPU_max_freq|Governor|CPUFreqReq)=(\S+)", text)[1] for name, text in steps.items()}
    assert asked == {
        "matching": "2700000",
        "by_hand": "2700000",
        "srun": "2700000",
        "odd": str(khz(ODD)),
        "other": "Default",
        "own": "1234000",
        "step": "999000",
        "governor": "Performance",
    }


@pytest.mark.slow
def test_a_real_slurm_treats_a_gpus_clock_as_if_it_were_asked_for():
    script = perfkit.policy(table(["a"], top=1400), device="gpu").slurm_files()["job_submit.lua"].decode()
    jobs = {"a": [], "b": ["--gpu-freq=1300"], "c": [], "a2": ["--gpu-freq=high"]}
    with real_slurm(["JobSubmitPlugins=lua"], {"job_submit.lua": script}) as slurm:
        show = "scontrol show job $SLURM_JOB_ID | grep TresFreq; srun env | grep -E '^SLURM.*FREQ' | sort"
        for name, options in jobs.items():
            slurm.run("sbatch", f"--job-name={name}", f"--output={name}.out", *options, f"--wrap={show}")
        slurm.wait()
        seen = {name: (slurm.folder / f"{name}.out").read_text() for name in jobs}
    assert "TresFreq=gpu:1300" in seen["a"]
    assert seen["a"] == seen["b"] == seen["a2"].replace("high", "1300")
    assert not seen["c"]


def test_a_gpu_gets_megahertz_and_a_power_cap_only_the_table():
    gpu = table(["a"], top=1400)
    both = pd.concat([gpu.assign(mem_mhz=877), gpu.assign(mem_mhz=810, power_w=300)])
    assert b"#SBATCH --gpu-freq=1300,memory=877\n" in perfkit.policy(both).slurm_files()["sbatch-options.txt"]
    assert b"--gpu-freq=1300\n" in perfkit.policy(gpu, device="gpu").slurm_files()["sbatch-options.txt"]
    in_ghz = gpu.assign(freq_ghz=gpu["freq_mhz"] / 1000).drop(columns="freq_mhz")
    assert b"--cpu-freq=1300000\n" in perfkit.policy(in_ghz).slurm_files()["sbatch-options.txt"]
    capped = perfkit.policy(table(["a"], "power_cap_w", 300))
    assert capped.picks[0]["configuration"] == {"power_cap_w": 200}
    assert set(capped.slurm_files()) == {"policy.csv", "README.txt"}


def test_a_centres_own_script_is_never_replaced(tmp_path):
    result = perfkit.policy(table(["a"]))
    assert result.save_slurm(tmp_path) == result.save_slurm(tmp_path)
    (tmp_path / "job_submit.lua").write_text("-- ours")
    with pytest.raises(perfkit.PerfkitError, match="is not perfkit's"):
        result.save_slurm(tmp_path)
    assert (tmp_path / "job_submit.lua").read_text() == "-- ours"
