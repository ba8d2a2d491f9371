"""Tell the files that perfkit itself writes from tables of runs."""

import io
import zipfile

from perfkit.predict.modelfile import DOCUMENT
from perfkit.settings.upgrade import MARK

HEAD = 200  # bytes; the mark is a settings file's first key


def is_settings_file(content: bytes) -> bool:
    return content[:HEAD].lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{") and f'"{MARK}"'.encode() in content[:HEAD]


def is_model_file(name: str, content: bytes) -> bool:
    if name.endswith(".perfkit"):
        return True
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return DOCUMENT in archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):  # the reader of tables says what is wrong with it
        return False
