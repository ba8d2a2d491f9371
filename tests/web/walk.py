"""Find a page's controls and use them, without knowing the page. Values are sent as a browser sends them."""

import json
from collections import Counter
from dataclasses import dataclass

import pandas as pd
from streamlit.proto.WidgetStates_pb2 import WidgetState
from streamlit.testing.v1.element_tree import Widget

# These do something, and hold no value to keep.
ACTIONS = ("button", "download_button", "file_uploader", "menu_button")
# Buttons are left alone, as some delete things, but for those that lead to more controls.
WAYS_IN = ("Tune the open runs",)
# For boxes that refuse the words that the others get.
TYPED = {"Hidden units": "3", "Your own features, one on each line": "twice = 2 * cores"}
SHOWN = ("title", "header", "subheader", "markdown", "caption", "text", "code", "html", "metric")


@dataclass(frozen=True)
class Choice:
    """One thing to do to one control."""

    place: str
    kind: str
    label: str
    number: int  # among controls that are otherwise alike
    option: str | None = None  # each tab and segment is tried, as each may hold controls of its own


def choices_on(app):
    """Each choice that can be made now, with its control. A form's fields wait for its button, so they are no view."""
    found, alike = {}, Counter()
    for place in ("main", "sidebar"):
        for node in getattr(app, place):
            label = _label(node)
            if label is None:
                continue
            alike[place, node.type, label] += 1
            for option in _other_options(node):
                found[Choice(place, node.type, label, alike[place, node.type, label], option)] = node
    return found


def _label(node):
    """None for what is not a control."""
    if node.type == "tab_container":
        return _title(node.children[0].label)
    if _is_grid(node):
        return ", ".join(node.value.columns)
    if not isinstance(node, Widget) or node.proto.form_id or node.disabled:
        return None
    if node.type in ACTIONS:
        return node.label if node.label in WAYS_IN else None
    if hasattr(node, "options") and len(node.options) < 2:
        return None
    return node.label


def _is_grid(node):
    return node.type == "dataframe" and node.proto.editing_mode != node.proto.READ_ONLY


def _title(tab_label):
    return tab_label.partition(" (")[0]  # without its count


def _open_tab(node):
    return node.children[node.proto.tab_container.default_tab_index].label


def _other_options(node):
    if node.type == "tab_container":
        _, *later = node.children.values()
        return [_title(tab.label) for tab in later if tab.label != _open_tab(node)]
    if node.type == "button_group":
        return [option for option in node.options if option not in node._widget_state.string_array_value.data]
    return [None]


def make(app, choice, node):
    state = WidgetState()
    if node.type == "tab_container":
        state.id = node.proto.tab_container.id
        assert state.id, f"only the browser knows which tab is open: {choice}"
        state.string_value = next(tab.label for tab in node.children.values() if _title(tab.label) == choice.option)
    elif _is_grid(node):
        state.id, state.string_value = node.proto.id, json.dumps(_grid_edit(node))
    else:
        state.CopyFrom(node._widget_state)
        _change(state, choice, node)
    app.send(state)


def _change(state, choice, node):
    if node.type == "button":
        state.trigger_value = True
    elif node.type in ("toggle", "checkbox"):
        state.bool_value = not node.value
    elif node.type in ("selectbox", "radio"):
        state.string_value = next(one for one in reversed(node.options) if one != state.string_value)
    elif node.type == "button_group":
        state.string_array_value.data[:] = [choice.option]
    elif node.type in ("multiselect", "select_slider"):
        state.string_array_value.data[:] = [next(x for x in node.options if x not in state.string_array_value.data)]
    elif node.type == "number_input":
        state.double_value = _next_number(node, node.value)
    elif node.type == "slider":
        state.double_array_value.data[0] = _next_number(node, state.double_array_value.data[0])
    elif node.type in ("text_input", "text_area"):
        state.string_value = TYPED.get(node.label, "{app} & more")
    else:
        raise AssertionError(f"the walk cannot use this kind of control yet: {choice}")


def _next_number(node, now):
    if now is None:
        return 3
    return now + node.step if node.max is None or now + node.step <= node.max else now - node.step


def _grid_edit(node):
    """Add a row, or else change a cell that offers options."""
    edits = {"edited_rows": {}, "added_rows": [], "deleted_rows": []}
    if node.proto.editing_mode == node.proto.DYNAMIC:
        row = {name: 3 if values.dtype.kind in "if" else "new" for name, values in node.value.items()}
        return edits | {"added_rows": [row]}
    for name, config in json.loads(node.proto.columns).items():
        if options := config.get("type_config", {}).get("options"):
            return edits | {"edited_rows": {"1": {name: options[-1]}}}
    raise AssertionError(f"the walk cannot edit this grid yet: {list(node.value.columns)}")


def view(app):
    """All that the page shows: words, tables, charts, open tabs and each control's value."""
    lines = []
    for node in (*app.main, *app.sidebar):
        if node.type == "tab_container":
            lines.append(f"tab: {_open_tab(node)}")
        elif node.type == "dataframe":
            lines.append(_cells(app, node))
        elif node.type == "vega_lite_chart":
            lines.append(f"chart: {hash(tuple(data.data.data for data in node.proto.datasets))}")
        elif isinstance(node, Widget) and node.type not in ACTIONS:
            lines.append(f"{node.label}: {node.value!r}")
        elif node.type in SHOWN and not node.value.startswith("<style>"):
            lines.append(node.value)
    return lines


def _cells(app, node):
    frame = node.value
    if _is_grid(node):  # its edits lie over its rows
        edits = app.at.session_state[node.proto.id]
        frame = pd.concat([frame, pd.DataFrame(edits["added_rows"], columns=frame.columns).astype(frame.dtypes)])
        for row, cells in edits["edited_rows"].items():
            frame.loc[int(row), list(cells)] = list(cells.values())
    return frame.to_csv(index=False)
