"""Errors of whole calls."""

import grpc
from google.protobuf.message import Message

from trackd.rich_status_pb2 import ErrorInfo, RichStatus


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

    def __init__(self, message: str, committed: bool | None, result: Message | None = None) -> None:
        super().__init__(message)
        self.committed = committed
        self.result = result


def is_cut_off(error: Error) -> bool:
    """Whether a call ended with no verdict from the server."""
    lost = ("UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN", "DEADLINE_EXCEEDED")
    return error.reason == "CANCELLED" or (not error.reason and error.code in lost)


def decode_error(failed: grpc.RpcError, server: str) -> Error:
    reason = ""
    for key, value in failed.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            for detail in RichStatus.FromString(value).details:
                reason = ErrorInfo.FromString(detail.value).reason
    message = failed.details()
    if not reason and failed.code() == grpc.StatusCode.UNAVAILABLE:
        message = f"cannot reach trackd at {server}; check that it is running there: {message}"
    return Error(failed.code().name, reason, message)
