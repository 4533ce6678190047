"""Errors of whole calls."""

import grpc

from trackd.rich_status_pb2 import ErrorInfo, RichStatus


class Error(Exception):
    """A call failed. Match on `reason`, such as "UNKNOWN_SESSION", and never on the message.

    `code` is gRPC's, such as "NOT_FOUND". An error of the connection has an empty reason.
    """

    def __init__(self, code: str, reason: str, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[2])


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
