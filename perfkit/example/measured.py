"""Measured examples. They are other people's work, so perfkit holds only where they are and how to read them."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from perfkit.intake import ReadOptions

LICENCE = "BSD-3-Clause"
ARMPM = "kranik/ARMPM_BUILDMODEL"
ARMPM_COMMIT = "d3822e73263eec086e8f1509057a4494240e9717"


@dataclass(frozen=True)
class Measured:
    title: str
    about: str
    authors: str
    repository: str  # on GitHub
    commit: str
    path: str  # in the repository
    folder: str  # on a mirror, and in the data folder
    size: int
    sha256: str
    target: str  # what its authors measured it for
    fold_by: tuple[str, ...] = ()
    licence: str = LICENCE

    @property
    def credited_title(self) -> str:
        """The data set's name, so that the credit goes wherever the data does: pages, the library and reports."""
        return f"{self.title}, by {self.authors} ({self.licence})"

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def home_page(self) -> str:
        """It has the text of the licence."""
        return f"https://github.com/{self.repository}/tree/{self.commit}"

    @property
    def published_at(self) -> str:
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.path}"

    @property
    def read_options(self) -> ReadOptions:
        return replace(ReadOptions(), fold_by=self.fold_by)


# By the name that `perfkit example --name` takes.
MEASURED = {
    "parsec": Measured(
        title="PARSEC",
        about="9 parallel codes at 3 clocks × 2 core counts on a Cortex-A15, with power.",
        authors="Kris Nikov",
        repository=ARMPM,
        commit=ARMPM_COMMIT,
        path="Examples/Concatenated_Data/PARSEC/xu3_cset_perfcpu_PARSEC_eMMC_big.data",
        folder="armpm-xu3",
        size=1_082_943,
        sha256="1e867ba0bc2471c7286f7dda67b35670bec7ff9676c3c0eca391b9b7d5befe28",
        target="A15 Power(W)",
        fold_by=("Benchmark", "Run(#)", "Cores(#)", "CPU(4) Frequency(MHz)"),
    ),
    "cbench": Measured(
        title="cBench",
        about="30 serial codes at 3 clocks on a Cortex-A15, with power.",
        authors="Kris Nikov",
        repository=ARMPM,
        commit=ARMPM_COMMIT,
        path="Examples/Concatenated_Data/cBench/xu3_cset_perfcpu_cBench_eMMC_big.data",
        folder="armpm-xu3",
        size=1_608_169,
        sha256="89a2e73bfaf81addbedc9435c19245a958ff528d45941905004a6ffade922f12",
        target="A15 Power(W)",
        fold_by=("Benchmark", "Run(#)", "CPU(4) Frequency(MHz)"),
    ),
    "powmon-a15": Measured(
        title="powmon-a15",
        about="2,160 runs of 60 workloads on a Cortex-A15, with power. The slowest to score.",
        authors="Matthew Walker et al.",
        repository="mattw200/gemstone-applypower",
        commit="9a64fc663988a7cc7f69bfca8f5bd97566199ec3",
        path="sample-input-data/asrtpm-A15-powmon-data.csv",
        folder="powmon-a15",
        size=2_670_573,
        sha256="cf0f907bd6ed5572934ba8efa40f6175fff7bdc032610ff3ce03657584f326b5",
        target="Power A15",
    ),
}
