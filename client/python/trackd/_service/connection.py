"""The gRPC channel, and how long each kind of call on it may take."""

import contextlib
import functools
import math
import os
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote

import grpc
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from trackd._errors import Error
from trackd.rich_status_pb2 import ErrorInfo, RichStatus
from trackd.v1.session_service_pb2 import CancelWriteRequest, CancelWriteResponse

Response = TypeVar("Response", bound=Message)
Result = TypeVar("Result")

QUICK_TIMEOUT_S = 30.0
SLOW_TIMEOUT_S = 600.0

_HEALTH_CHECK = "/grpc.health.v1.Health/Check"
_jitter = random.Random()  # The module's own generator is the caller's to seed.

# These change the store without a request id, so CancelWrite cannot settle them.
_CHANGES = {
    "CreateSession", "CopySession", "DeleteSession", "CreateCheckpoint", "DeleteCheckpoint",
    "TrimHistory", "CreateToken", "RevokeToken", "ConfirmToken",
}
# Besides the streams, these get SLOW_TIMEOUT_S.
_SLOW = {
    "ImportTrack", "Restore", "CopySession", "DeleteSession", "CreateCheckpoint",
    "DeleteCheckpoint", "TrimHistory",
}


def serialize(request: Message) -> bytes:
    return bytes(request.SerializeToString())


def is_cut_off(error: Error) -> bool:
    """Whether a call ended with no verdict from the server."""
    lost = ("UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN", "DEADLINE_EXCEEDED")
    return error.reason == "CANCELLED" or (not error.reason and error.code in lost)


def is_transient(error: Error) -> bool:
    """Whether the same call may well succeed if it is only tried again."""
    return is_cut_off(error) or error.code == "UNAVAILABLE" or error.reason == "RATE_LIMITED"


def is_dropped(error: Error) -> bool:
    """Whether a stream was ended by its connection or by a server that went away."""
    return error.code == "UNAVAILABLE" or (not error.reason and error.code in ("INTERNAL", "UNKNOWN"))


def checked_patience(patience: float) -> float:
    if not patience >= 0:
        raise ValueError(f"patience is {patience}; it must be zero or more seconds")
    return patience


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


def checked_timeout(timeout: float | None) -> float | None:
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout is {timeout}; it must be positive, or math.inf for no limit")
    return timeout


def grpc_timeout(limit: float) -> float | None:
    return limit if limit < 1e8 else None  # gRPC overflows on a deadline that is centuries away.


def timeout_from_environment() -> float | None:
    """TRACKD_TIMEOUT, as trackctl reads it: seconds, or 0 for no limit."""
    text = os.environ.get("TRACKD_TIMEOUT", "").strip()
    try:
        return checked_timeout(float(text) or math.inf) if text else None
    except ValueError:
        raise ValueError(f"TRACKD_TIMEOUT is {text!r}; it must be a number of seconds") from None


@dataclass(frozen=True)
class Rpc:
    name: str
    path: str
    streams: bool  # It answers one request with any number of messages.
    commits: bool  # It takes `write` options.

    @property
    def changes(self) -> bool:
        return self.commits or self.name in _CHANGES

    @property
    def default_timeout(self) -> float:
        slow = self.name in _SLOW or (self.streams and self.name != "Watch")
        return SLOW_TIMEOUT_S if slow else QUICK_TIMEOUT_S


@functools.cache
def rpc_taking(request: Descriptor) -> Rpc:
    # Older releases of Protobuf say only in this form whether a method streams.
    file = FileDescriptorProto.FromString(request.file.serialized_pb)
    for service in file.service:
        for method in service.method:
            if method.input_type == "." + request.full_name:
                return Rpc(
                    method.name,
                    f"/{file.package}.{service.name}/{method.name}",
                    streams=method.server_streaming and not method.client_streaming,
                    commits="write" in request.fields_by_name,
                )
    raise TypeError(f"{request.full_name} is not the request of any RPC")


class Watchdog:
    """Ends a stream whose next message is late, as gRPC's own deadline covers only a whole call.

    A wait costs no more than setting `due`, which matters at thousands of batches a second.
    """

    def __init__(self, cancel: Callable[[], object], limit: float) -> None:
        self.due = math.inf  # By time.monotonic(). Infinite while nothing is awaited.
        self.fired = False
        self._cancel = cancel
        self._period = min(max(limit / 10, 0.005), 1)
        self._stopped = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _run(self) -> None:
        while not self._stopped.wait(self._period):
            if time.monotonic() >= self.due:
                self.fired = True
                self._cancel()
                return


class Connection:
    """A gRPC channel, with the caller's token."""

    def __init__(self, server: str, token: str, credentials: grpc.ChannelCredentials | None) -> None:
        self.server = server
        self._answering = False  # Whether the last unary call got through.
        self._metadata = [("authorization", "Bearer " + quote(token, "/+=%"))] if token else []
        options = [
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 2000),
            ("grpc.min_reconnect_backoff_ms", 10_000),  # How long a server gets to greet us.
            ("grpc.keepalive_time_ms", 1_000),
            ("grpc.keepalive_timeout_ms", 20_000),
            ("grpc.http2.max_pings_without_data", 0),
            # So that a new client does not inherit another's dead connection, or its back-off.
            ("grpc.use_local_subchannel_pool", 1),
        ]
        if server.startswith(("127.", "localhost:", "[::1]")):
            options.append(("grpc.enable_http_proxy", 0))
        self.channel = (
            grpc.secure_channel(server, credentials, options)
            if credentials
            else grpc.insecure_channel(server, options)
        )

    def metadata_for(self, session: str) -> list[tuple[str, str]]:
        """A proxy routes by the session. The server refuses a name that has to be cut or quoted."""
        routing = [("trackd-session", quote(session[:64]))] if session else []
        return self._metadata + routing

    def explain(self, failed: grpc.RpcError, limit: float, late: bool) -> Error:
        """`late` says that the call's `limit` has passed."""
        error = decode_error(failed, self.server)
        if is_cut_off(error) and (late or error.code == "DEADLINE_EXCEEDED"):
            message = f"trackd at {self.server} has not answered in {limit:g} s"
            return Error("DEADLINE_EXCEEDED", "", message)
        return error

    def unary(
        self, path: str, request: Message, response: type[Response], session: str, limit: float
    ) -> Response:
        method = self.channel.unary_unary(path, serialize, response.FromString)
        metadata, started = self.metadata_for(session), time.monotonic()
        try:
            answer: Response = method(request, metadata=metadata, timeout=grpc_timeout(limit))
        except grpc.RpcError as failed:
            error = self.explain(failed, limit, time.monotonic() - started >= limit)
            self._answering = not is_cut_off(error)
            raise error from None
        self._answering = True
        return answer

    def check_reachable(self, session: str, limit: float) -> None:
        """gRPC does not say whether a call that failed was ever sent. So a harmless one connects
        first, and a server that is simply not there leaves no doubt about a change."""
        try:
            if not self._answering:
                self.unary(_HEALTH_CHECK, Empty(), Empty, session, limit)
        except Error as error:
            if is_cut_off(error):
                raise

    def persist(self, attempt: Callable[[], Result], patience: float, passes: Callable[[Error], bool]) -> Result:
        """Repeats `attempt` while its error is one that `passes`, for `patience` seconds after the first."""
        deadline, longest_s = math.inf, 0.02
        while True:
            try:
                return attempt()
            except Error as error:
                deadline = min(deadline, time.monotonic() + patience)
                pause_s = longest_s * _jitter.uniform(0.5, 1)  # So that clients spread out.
                if not passes(error) or time.monotonic() + pause_s > deadline:
                    raise
            time.sleep(pause_s)
            longest_s = min(2 * longest_s, 1)
            # Unless a call is waiting for a new connection, gRPC looks at it only every five seconds.
            with contextlib.suppress(grpc.RpcError):
                wait_s = min(max(deadline - time.monotonic(), 0.01), 1)
                self.channel.unary_unary(_HEALTH_CHECK)(b"", timeout=wait_s, wait_for_ready=True)

    def cancel_write(self, session: str, request_id: str, timeout: float | None,
                     patiently: bool) -> CancelWriteResponse:
        # Even after a very short timeout, there must be time for a proxy to pass over a frozen replica.
        limit = min(max(timeout or QUICK_TIMEOUT_S, 5), QUICK_TIMEOUT_S)
        deadline = time.monotonic() + limit
        request = CancelWriteRequest(session=session, request_id=request_id)
        while True:
            try:
                return self.unary(rpc_taking(request.DESCRIPTOR).path, request, CancelWriteResponse, session, limit)
            except Error as error:
                limit = deadline - time.monotonic() - 0.2
                if not (patiently and is_transient(error) and limit > 0):
                    raise
            time.sleep(0.2)
