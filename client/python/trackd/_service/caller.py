"""The calls that all of a client's methods are made of."""

import os
from collections import deque
from collections.abc import Iterator
from typing import Any

import grpc
from google.protobuf.message import Message

from trackd._service.calls import Call, Request
from trackd._service.connection import Connection, Response, checked_timeout, timeout_from_environment
from trackd._service.convert import encode, message_class
from trackd._service.parts import join_parts
from trackd.v1.session_service_pb2 import CancelWriteResponse


class ClientBase:
    def __init__(
        self,
        session: str,
        server: str | None = None,
        *,
        token: str | None = None,
        credentials: grpc.ChannelCredentials | None = None,
        timeout: float | None = None,
    ) -> None:
        self.session = session
        self.server = server or os.environ.get("TRACKD_SERVER") or "127.0.0.1:7450"
        token = (token or os.environ.get("TRACKD_TOKEN") or "").strip()
        self.timeout = checked_timeout(timeout) or timeout_from_environment()
        self._connection = Connection(self.server, token, credentials)

    def close(self) -> None:
        self._connection.channel.close()

    def call(
        self, request: Message, response: type[Response], *, timeout: float | None = None
    ) -> Response:
        """Makes any RPC, with messages from `trackd.v1`. An empty session means this one.

        A job gives its result, and an answer that comes in parts gives them joined. What one
        message cannot hold, such as a watch, is a `ValueError` that asks for `stream()`.

        When a write times out, the server is asked what became of it. So the call either succeeds,
        or raises an `Error` with the reason WRITE_CANCELLED, or one that `may_have_committed`.
        Ctrl-C does the same, and raises `Interrupted`.
        """
        prepared = self._prepare(request, response, timeout)
        if not prepared.rpc.streams:
            return prepared.send()
        if prepared.rpc.name == "Watch":
            raise ValueError("a watch has many messages; use Client.stream()")
        with Call(prepared) as call:
            if not prepared.rpc.commits:
                return join_parts(prepared.rpc.name, call)
            return deque(call, maxlen=1).pop()

    def stream(
        self, request: Message, response: type[Response], *, timeout: float | None = None
    ) -> Call[Response]:
        """Starts a streaming RPC, for a job's progress, a watch, or an answer part by part."""
        prepared = self._prepare(request, response, timeout)
        if not prepared.rpc.streams:
            raise ValueError(f"{prepared.rpc.name} has one answer to a request; use Client.call()")
        return Call(prepared)

    def cancel_write(self, request_id: str) -> CancelWriteResponse:
        """Says whether one of your writes was `committed`. If it was not, it never will be."""
        return self._connection.cancel_write(self.session, request_id, self.timeout, patiently=True)

    def _prepare(
        self, request: Message, response: type[Response], timeout: float | None
    ) -> Request[Response]:
        if getattr(request, "session", None) == "":
            setattr(request, "session", self.session)
        return Request(self._connection, request, response, checked_timeout(timeout) or self.timeout)

    def _ask(self, rpc: str, /, **fields: Any) -> Any:
        """`call()`, by the RPC's name and the fields of its request."""
        return self.call(encode(message_class(rpc + "Request")(), **fields), message_class(rpc + "Response"))

    def _start(self, rpc: str, /, **fields: Any) -> Call[Any]:
        """The same for `stream()`."""
        return self.stream(encode(message_class(rpc + "Request")(), **fields), message_class(rpc + "Response"))

    def _pages(self, rpc: str, entries: str, /, **fields: Any) -> Iterator[Any]:
        """All the entries of a list that comes in pages."""
        token = None
        while token != "":
            page = self._ask(rpc, page_size=1000, page_token=token, **fields)
            yield from getattr(page, entries)
            token = page.next_page_token
