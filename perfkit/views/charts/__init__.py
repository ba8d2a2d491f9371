"""Data frames -> Altair charts, in one theme. Field names are fixed; users' text is only ever a value or a title."""
