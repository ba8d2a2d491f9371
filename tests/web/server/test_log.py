"""Other libraries write to the same log, and their errors and warnings quote what they could not handle."""

import subprocess
import sys

from tests.servers import ROOT

FAULTY_PAGE = """
import logging
import warnings

import pandas as pd
from streamlit.dataframe_util import convert_pandas_df_to_arrow_bytes
from streamlit.error_util import handle_user_script_exception

from perfkit.log import start_log

cell = input()
start_log()
try:
    try:
        float(cell)
    except ValueError as error:
        raise KeyError(cell) from error
except KeyError as error:
    handle_user_script_exception(error, None)
    logging.getLogger("uvicorn.error").exception("a request failed")
convert_pandas_df_to_arrow_bytes(pd.DataFrame({"mixed": [1, cell]}))
warnings.warn(cell, RuntimeWarning)
"""


def test_errors_and_warnings_give_their_type_and_place_but_not_their_words():
    command = [sys.executable, "-c", FAULTY_PAGE]
    done = subprocess.run(command, input="secret", cwd=ROOT, capture_output=True, text=True, check=True)
    log = done.stdout + done.stderr
    assert "secret" not in log
    for words in ("Uncaught app", "line 15", "ValueError", "KeyError", "a request failed", "Arrow", "RuntimeWarning"):
        assert words in log
