"""Single calls of any RPC, and finding out what became of a write whose answer did not come."""

import math
import secrets
import threading
import time
import weakref
from typing import Any, Generic

import grpc
from google.protobuf.message import Message

from trackd._errors import Error, Interrupted
from trackd._service.connection import Connection, Response, Watchdog, grpc_timeout, is_cut_off, rpc_taking, serialize


def _cancelled() -> Error:
    return Error("CANCELLED", "CANCELLED", "the call was cancelled")


class Request(Generic[Response]):
    """A request with all that it is sent with. A write that has no id is given one, on a copy."""

    def __init__(
        self, connection: Connection, message: Message, response: type[Response], timeout: float | None
    ) -> None:
        self.connection = connection
        self.response = response
        self.timeout = timeout
        self.rpc = rpc_taking(message.DESCRIPTOR)
        self.limit = timeout or self.rpc.default_timeout
        self.session: str = getattr(message, "session", "")
        self.message: Any = message
        self._callers_id = self.rpc.commits and self.message.write.request_id != ""
        if self.rpc.commits and not self._callers_id:
            self.message = type(message)()
            self.message.CopyFrom(message)
            self.message.write.request_id = secrets.token_hex(16)
        self.id: str = self.message.write.request_id if self.rpc.commits else ""

    def check_reachable(self) -> None:
        if self.rpc.changes:
            self.connection.check_reachable(self.session, self.limit)

    def send(self) -> Response:
        """For a unary RPC."""
        self.check_reachable()
        try:
            return self.connection.unary(
                self.rpc.path, self.message, self.response, self.session, self.limit
            )
        except Error as error:
            failure = error
        except KeyboardInterrupt:
            if self.rpc.commits:
                raise self.interrupted() from None
            raise
        return self.recover(failure)

    def recover(self, failure: Error) -> Response:
        """The response of a write that was committed although it ended in `failure`, or raises."""
        if not self.rpc.changes or not (is_cut_off(failure) or failure.reason == "STORE_UNAVAILABLE"):
            raise failure
        if not self.rpc.commits:
            raise self._left_open(failure, "the change may have been made, so look before you repeat it")
        given_up = failure.code == "DEADLINE_EXCEEDED" or failure.reason == "CANCELLED"
        # A caller that chose the id may want to send the request again over a new connection.
        if self._callers_id and not given_up:
            raise self._left_open(failure, f"request_id {self.id} may have been committed")
        result = self.settle(failure, patiently=given_up)
        if result is None:
            reason = "WRITE_CANCELLED" if is_cut_off(failure) else failure.reason
            raise Error(failure.code, reason, f"{failure}; nothing was changed")
        return result

    def settle(self, failure: Error, patiently: bool = True) -> Response | None:
        """Cancels the write. Gives its response if the commit came first."""
        try:
            answer = self.connection.cancel_write(self.session, self.id, self.timeout, patiently)
        except Error as error:
            advice = f"request_id {self.id} may have been committed, and the server could not be asked"
            raise self._left_open(failure, advice) from error
        result: Response | None = self.response.FromString(answer.response) if answer.committed else None
        return result

    def interrupted(self, known: Response | None = None) -> Interrupted:
        try:
            result: Any = known if known is not None else self.settle(_cancelled())
        except Error as error:
            return Interrupted(str(error), None)
        if result is None:
            return Interrupted("the call was cancelled; nothing was changed", False)
        return Interrupted(f"it was too late to cancel, and revision {result.revision} was made", True, result)

    def _left_open(self, failure: Error, advice: str) -> Error:
        error = Error(failure.code, failure.reason, f"{failure}; {advice}")
        error.may_have_committed, error.request_id = True, self.id
        return error


def _end(stream: Any, watchdog: Watchdog) -> None:
    stream.cancel()
    watchdog.stop()


class Call(Generic[Response]):
    """A streaming call under way, from `Client.stream()`. Iterate over it for its messages.

    Use it in a `with` block, or read it to its end. A job that is left early is cancelled, and
    `result` then says whether that was in time. `cancel()` may be called from another thread.
    """

    def __init__(self, request: Request[Response]) -> None:
        self.request_id = request.id  # Empty unless it is a job.
        self.result: Response | None = None  # A job's last message, once it is known to be committed.
        self._request = request
        self._over = False
        self._silence_s = request.limit
        request.check_reachable()
        # The caller's own timeout is for the whole call, which gRPC can see to.
        whole_s = math.inf if request.rpc.name == "Watch" else request.timeout or math.inf
        self._deadline = time.monotonic() + whole_s
        method = request.connection.channel.unary_stream(
            request.rpc.path, serialize, request.response.FromString
        )
        metadata = request.connection.metadata_for(request.session)
        self._stream = method(request.message, metadata=metadata, timeout=grpc_timeout(whole_s))
        self._watchdog = Watchdog(self._stream.cancel, request.limit)
        self._end = weakref.finalize(self, _end, self._stream, self._watchdog)

    def __enter__(self) -> "Call[Response]":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not self._over and isinstance(error, KeyboardInterrupt):
            raise self._interrupt(error) from None
        if not self._over:
            self.cancel()

    def __iter__(self) -> "Call[Response]":
        return self

    def __next__(self) -> Response:
        if self._over:
            raise StopIteration
        try:
            return self._read()
        except KeyboardInterrupt as interrupt:
            raise self._interrupt(interrupt) from None
        except StopIteration:
            self._close()
            raise
        except grpc.RpcError as failed:
            late = self._watchdog.fired or time.monotonic() >= self._deadline
            failure = self._request.connection.explain(failed, self._request.limit, late)
        if self._over or self.result is not None:  # It was cancelled, or has given its result.
            self._close()
            raise StopIteration
        self._close()
        self.result = self._request.recover(failure)
        return self.result

    def cancel(self) -> Response | None:
        """Ends the call. A job that was committed all the same gives its result.

        After None, a job has changed nothing and never will. `Error` if the server cannot say.
        """
        self._close()
        if self._request.rpc.commits and self.result is None:
            self.result = self._request.settle(_cancelled())
        return self.result

    def _read(self) -> Response:
        self._watchdog.due = time.monotonic() + self._silence_s
        try:
            message: Response = next(self._stream)
        finally:
            self._watchdog.due = math.inf
        if self._request.rpc.name == "Watch":
            self._silence_s = math.inf
        # Of a job's messages, only the last has a revision.
        if self._request.rpc.commits and getattr(message, "revision") != 0:
            self.result = message
        return message

    def _interrupt(self, interrupt: KeyboardInterrupt) -> KeyboardInterrupt:
        self._close()
        return self._request.interrupted(self.result) if self._request.rpc.commits else interrupt

    def _close_when(self, event: threading.Event) -> None:
        while not self._over:
            if event.wait(0.05):
                self._close()

    def _close(self) -> None:
        self._over = True
        self._end()
