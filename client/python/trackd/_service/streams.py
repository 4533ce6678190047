"""The streams of cars and of trains, which reconnect by themselves.

Now and then a stream asks the server for all that it remembers, and keeps the requests that have
been answered since. A new connection is given both, and so goes on exactly where the old one was.
"""

import functools
import math
import queue
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import grpc

from trackd._answers import Answers
from trackd._bodies import Railway
from trackd._cars import Cars
from trackd._errors import Error
from trackd._service.caller import ClientBase
from trackd._service.car_messages import MessageAnswers, encode_cars
from trackd._service.connection import (
    QUICK_TIMEOUT_S,
    Watchdog,
    checked_patience,
    checked_timeout,
    is_dropped,
    serialize,
)
from trackd._service.convert import decode, encode
from trackd._service.wire import twin
from trackd.v1.traffic_service_pb2 import RunTrainsRequest, RunTrainsResponse

PATIENCE_S = 10.0
_MOST_LOGGED_REQUESTS = 128
_MOST_LOGGED_BYTES = 16 << 20
_MOST_CARS_WITH_STATE = 7000  # With its state, the answer about a larger railway could be over 4 MB.
_Self = TypeVar("_Self", bound="_Reconnecting")


def _hang_up(requests: "queue.SimpleQueue[bytes | None]", watchdog: Watchdog) -> None:
    requests.put(None)
    watchdog.stop()


class _Exchange:
    """One call on which each request has one answer."""

    def __init__(self, client: ClientBase, path: str, parse: Callable[[bytes], Any], limit: float) -> None:
        self._connection = client._connection
        self._limit = limit
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        method = self._connection.channel.stream_stream(path, None, parse)
        self._call = method(iter(self._requests.get, None), metadata=self._connection.metadata_for(client.session))
        self._responses: Iterator[Any] = self._call
        self._watchdog = Watchdog(self._call.cancel, limit)
        self._hang_up = weakref.finalize(self, _hang_up, self._requests, self._watchdog)

    def close(self) -> None:
        self._hang_up()

    def finish(self) -> None:
        """Closes it, and waits a little for the server to let go of its cars."""
        self._requests.put(None)
        self._watchdog.due = time.monotonic() + min(self._limit, 1)
        try:
            next(self._responses, None)
        except grpc.RpcError:
            pass
        finally:
            self.close()

    def ask(self, request: bytes, due: float) -> Any:
        self._requests.put(request)
        self._watchdog.due = due
        try:
            response = next(self._responses, None)
        except BaseException as failure:
            self._call.cancel()  # After an interrupt too, the next answer would be to the wrong request.
            if isinstance(failure, grpc.RpcError):
                raise self._connection.explain(failure, self._limit, self._watchdog.fired) from None
            raise
        finally:
            self._watchdog.due = math.inf
        if response is None:
            raise Error("UNAVAILABLE", "", "the server ended the stream")
        return response


class _Reconnecting:
    def __init__(
        self, client: ClientBase, path: str, parse: Callable[[bytes], Any], timeout: float | None, patience: float
    ) -> None:
        self.reconnects = 0  # How often it has gone on over a new connection.
        self._session = client.session
        self._connection = client._connection
        self._limit = checked_timeout(timeout) or client.timeout or QUICK_TIMEOUT_S
        self._patience = checked_patience(patience)
        self._open = functools.partial(_Exchange, client, path, parse, self._limit)
        self._exchange: _Exchange | None = self._open()
        self._over = False
        self._saved: list[bytes] = []  # What the server remembered. With none, it cannot reconnect.
        self._log: list[bytes] = []  # The requests that have been answered since.
        self._log_bytes = 0
        self._until_saving = 0  # In requests.

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Its cars or trains leave the session."""
        self._over = True
        exchange, self._exchange = self._exchange, None
        if exchange is not None:
            exchange.finish()

    def _resumed(self, requests: list[bytes]) -> list[bytes]:
        """What a new connection is sent in place of these."""
        raise NotImplementedError

    def _answer(self, exchange: _Exchange, request: bytes, due: float) -> Any:
        return exchange.ask(request, due)

    def _should_save(self) -> bool:
        return self._patience > 0 and (self._until_saving <= 0 or self._log_bytes >= _MOST_LOGGED_BYTES)

    def _keep(self, saved: Iterable[bytes]) -> None:
        """A server gives nothing if it is too old, or if there is too much. It is asked again later."""
        self._saved, self._log, self._log_bytes = list(saved), [], 0
        self._until_saving = _MOST_LOGGED_REQUESTS

    def _note(self, request: bytes) -> None:
        self._until_saving -= 1
        if self._saved:
            self._log.append(request)
            self._log_bytes += len(request)

    def _send(self, request: bytes) -> Any:
        if self._over:
            raise Error("CANCELLED", "", "the stream is over; open another")
        due = time.monotonic() + self._limit
        try:
            try:
                return self._try(request, due)
            except Error as error:
                # A revision that does not come is the request's fault, and no lost connection.
                if not (self._saved and is_dropped(error)) or error.reason == "REVISION_NOT_REACHED":
                    raise
            response = self._connection.persist(
                functools.partial(self._try, request, due), min(self._patience, due - time.monotonic()),
                lambda error: is_dropped(error) or error.reason == "RATE_LIMITED")
        except BaseException:
            self._over = True
            raise
        self.reconnects += 1
        return response

    def _try(self, request: bytes, due: float) -> Any:
        requests = [request] if self._exchange else self._resumed([*self._log, request])
        exchange = self._exchange = self._exchange or self._open()
        try:
            for each in requests:
                response = self._answer(exchange, each, due)
        except BaseException:
            self._exchange = None
            exchange.close()
            raise
        return response


class Stream(_Reconnecting):
    """A Drive stream, which keeps each car's hint, progress and driver. It is for one thread.

    It waits out a lost connection. After an `Error` it is over: open another, and give the cars
    their last `states`.
    """

    def __init__(self, client: ClientBase, timeout: float | None = None, patience: float = PATIENCE_S) -> None:
        super().__init__(client, "/trackd.v1.DriveService/Drive", twin("DriveResponse").FromString, timeout, patience)

    def ask(self, cars: Cars, forget_ids: Iterable[int] = (), min_revision: int = 0) -> Answers:
        """`forget_ids` are the cars that have left, or that start afresh with this batch."""
        request = twin("DriveRequest")(min_revision=min_revision)
        request.forget_ids.extend(int(one) for one in forget_ids)
        count = encode_cars(cars, request.cars)
        return MessageAnswers(self._ask(request), count, cars.preview_count)

    def _ask(self, request: Any) -> Any:
        request.session, request.accepts_parts = self._session, True
        request.wants_checkpoint = self._should_save()
        sent = serialize(request)
        response = self._send(sent)
        if request.wants_checkpoint:
            self._keep(response.checkpoint)
        else:
            self._note(sent)
        return response

    def _resumed(self, requests: list[bytes]) -> list[bytes]:
        pieces = [twin("DriveRequest")(session=self._session, checkpoint=piece) for piece in self._saved]
        return [*map(serialize, pieces), *requests]

    def _answer(self, exchange: _Exchange, request: bytes, due: float) -> Any:
        response = exchange.ask(request, due)
        if not response.part:
            return response
        parts = [response.part]
        while response.parts_left > 0:
            response = exchange.ask(b"", due)
            parts.append(response.part)
        return twin("DriveResponse").FromString(b"".join(parts))


class Trains(_Reconnecting):
    """Runs trains from the track's spawns to its sinks, for as long as it is open. It is for one thread."""

    def __init__(
        self, client: ClientBase, options: dict[str, Any], frame: str, timeout: float | None, patience: float
    ) -> None:
        self._opening = encode(RunTrainsRequest(session=client.session), options=options)
        self._frame = frame
        self._started = False
        self._cars = 0
        super().__init__(client, "/trackd.v1.TrafficService/RunTrains", RunTrainsResponse.FromString, timeout, patience)

    def advance(self, time_s: float, spawns: Mapping[int, int] | None = None, min_revision: int = 0) -> Railway:
        """Runs them until `time_s`, by the caller's clock.

        `spawns` sends more trains. It has the number of cars for each interface, or 0 for the usual.
        """
        wanted = [{"interface_id": where, "cars": cars} for where, cars in (spawns or {}).items()]
        request = encode(RunTrainsRequest(), time_s=time_s, spawns=wanted, min_revision=min_revision, frame=self._frame)
        if not self._started:
            request.MergeFrom(self._opening)
        due = self._should_save()
        request.wants_state = due and self._cars <= _MOST_CARS_WITH_STATE
        sent = serialize(request)
        response = self._send(sent)
        self._started = True
        self._cars = sum(train.cars for train in response.trains)
        if due:
            self._keep([response.state] if request.wants_state else [])
        else:
            self._note(sent)
        return decode(Railway, response)

    def _resumed(self, requests: list[bytes]) -> list[bytes]:
        # Messages are merged by joining their bytes.
        opening = serialize(self._opening) + serialize(RunTrainsRequest(state=self._saved[0]))
        return [opening + requests[0], *requests[1:]]
