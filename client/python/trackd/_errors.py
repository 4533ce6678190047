"""Errors of whole calls."""

from typing import Any


class Error(Exception):
    """A call failed. Match on `reason`, such as "UNKNOWN_SESSION", and never on the message.

    `code` is gRPC's, such as "NOT_FOUND". An error of the connection has an empty reason.

    A call that raises this has changed nothing, unless `may_have_committed` is set. Then give
    `request_id`, if there is one, to `Client.cancel_write()` once the server is back.
    """

    def __init__(self, code: str, reason: str, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason
        self.may_have_committed = False
        self.request_id = ""

    def __str__(self) -> str:
        return str(self.args[2])


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a write. `result` is its response if it was committed all the same.

    `committed` is None if the server could not say.
    """

    def __init__(self, message: str, committed: bool | None, result: Any = None) -> None:
        super().__init__(message)
        self.committed = committed
        self.result = result
