"""A script with the table that it reads."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perfkit.analysis.scored import ScoreReport
from perfkit.errors import PerfkitError
from perfkit.evaluation.score import Score
from perfkit.exporting.model import model_scripts
from perfkit.exporting.table import ScriptTable
from perfkit.exporting.text import script_text
from perfkit.formats.csv import csv_bytes
from perfkit.formats.files import write_atomically
from perfkit.intake.files.sources import Location
from perfkit.results import Glance, Result
from perfkit.wording import percent

USUAL_NAME = Path("held_out.py")


@dataclass(frozen=True, eq=False, repr=False)
class Export(Result):
    """What `perfkit.export` returns."""

    score: Score

    @property
    def error_pct(self) -> float:
        """perfkit's own held-out error, which the script works out again."""
        return self.score.error_pct

    @property
    def notes(self) -> list[str]:
        """What was repaired, guessed or left out of the data, and where the script can differ from perfkit."""
        cautions = dict.fromkeys(caution for member in model_scripts(self.score) for caution in member.cautions)
        return [*ScoreReport(self.score).notes, *cautions]

    @property
    def script(self) -> str:
        return self._files(USUAL_NAME)[0].decode()

    def save(self, path: Location) -> None:
        """Write the script, and beside NAME.py its table, NAME-runs.csv."""
        path = Path(path)
        script, table = self._files(path)
        beside = table_beside(path)
        if beside.is_file() and not _reads(path, beside) and beside.read_bytes() != table:
            cause = f"The script's table would overwrite {beside}, which no earlier export wrote."
            raise PerfkitError(cause, "Choose another name for the script.")
        write_atomically(beside, table)
        write_atomically(path, script)

    def to_zip(self) -> bytes:
        """Both files, for a download."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in zip((USUAL_NAME, table_beside(USUAL_NAME)), self._files(USUAL_NAME), strict=True):
                archive.writestr(path.name, content)
        return packed.getvalue()

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit export --json` prints: the keys of a score."""
        return ScoreReport(self.score).to_dict()

    def glance(self) -> Glance:
        sentence = f"A script that fits {self.score.settings.title}, for a held-out error of {percent(self.error_pct)}."
        return Glance(sentence, notes=self.notes)

    def _files(self, path: Path) -> tuple[bytes, bytes]:
        table = ScriptTable(self.score.runs)
        script = script_text(self.score, table, table_beside(path).name)
        return script.encode(), csv_bytes(table.frame)


def export_score(score: Score) -> Export:
    """Raises PerfkitError for a model that has no script."""
    model_scripts(score)
    return Export(score)


def table_beside(script: Path) -> Path:
    return script.with_name(f"{script.stem}-runs.csv")


def _reads(script: Path, table: Path) -> bool:
    return script.is_file() and f"Path(__file__).parent / {table.name!r}".encode() in script.read_bytes()
