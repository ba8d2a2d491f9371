"""Run an exported notebook: in a Jupyter kernel, or some of its cells in this process."""

import io
import json
import zipfile
from contextlib import chdir

import nbformat

from perfkit.decisions.notebook import QUESTIONS, USUAL_NAME


def unzipped(content, folder):
    zipfile.ZipFile(io.BytesIO(content)).extractall(folder)
    return folder / USUAL_NAME


def in_a_kernel(path):
    """The JSON of each question that was answered, and the notebook with its outputs."""
    from nbclient import NotebookClient

    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    variables = {function: variable for function, (variable, _) in QUESTIONS.items()}
    found = f"{{name: globals()[one].to_dict() for name, one in {variables!r}.items() if one in globals()}}"
    notebook.cells.append(nbformat.v4.new_code_cell(f"import json\nprint(json.dumps({found}))"))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(path.parent)}}).execute()
    return json.loads("".join(output.text for output in notebook.cells.pop().outputs)), notebook


def names_after(path, *functions):
    """The variables after the cells that name the data, and those that call `functions`. Nothing is displayed."""
    helpers, data, *calls = (cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    names = {}
    with chdir(path.parent):
        exec(helpers, names)
        names |= {"show": lambda result: None, "display": lambda result: None}
        exec(data, names)
        for call in calls:
            if any(f"perfkit.{function}(" in call for function in functions):
                exec(call, names)
        names["runs"] = [one.absolute() for one in names["runs"]]
    return names
