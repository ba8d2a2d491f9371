"""The one exception that users are meant to see."""


class PerfkitError(Exception):
    """Something the user can put right. `cause` and `remedy` are plain text, and may quote the user's own.

    `option` names the setting that can put it right, such as "decimal" or "target". Where it is None, either the
    input has to change or no one setting is to blame. Programs test this, and never the sentences.
    """

    def __init__(self, cause: str, remedy: str, *, option: str | None = None) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy
        self.option = option

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"
