"""All that a report says, before it is laid out as a page or a bundle."""

from dataclasses import dataclass

from perfkit.analysis.diagnosis import Diagnosis
from perfkit.compute import Runner
from perfkit.reporting.methods import methods_paragraph
from perfkit.reporting.sections import SECTIONS, Section
from perfkit.settings import Settings


@dataclass(frozen=True, eq=False)
class Contents:
    diagnosis: Diagnosis
    settings: Settings
    sections: tuple[Section, ...]

    @property
    def methods(self) -> str:
        return methods_paragraph(self.diagnosis)

    @property
    def settings_json(self) -> str:
        return self.settings.without_functions().to_json()


def gather(runner: Runner, diagnosis: Diagnosis, settings: Settings) -> Contents:
    found = (section_of(runner, diagnosis) for section_of in SECTIONS)
    return Contents(diagnosis, settings, tuple(section for section in found if section))
