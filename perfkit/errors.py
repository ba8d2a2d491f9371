"""The one exception that users are meant to see."""


class PerfkitError(Exception):
    """Something the user can put right. Both parts are plain text, and may quote the user's own."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"
