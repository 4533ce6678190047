"""The connection to one session of a server."""

import math
import os
import queue
import time
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import grpc
import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

from trackd._answers import Answers
from trackd._calls import Call, Request
from trackd._cars import Cars, Driver, Route, encode_cars, encode_driver
from trackd._connection import (
    QUICK_TIMEOUT_S,
    Connection,
    Response,
    Watchdog,
    checked_timeout,
    serialize,
    timeout_from_environment,
)
from trackd._errors import Error
from trackd._parts import join_parts
from trackd._wire import twin
from trackd.v1 import cast_service_pb2 as cast
from trackd.v1 import drive_service_pb2 as drive
from trackd.v1.edit_pb2 import Edit, PutVehicle, SetWeather
from trackd.v1.model_pb2 import Vehicle
from trackd.v1.session_service_pb2 import CancelWriteResponse
from trackd.v1.track_service_pb2 import EditTrackRequest, EditTrackResponse


@dataclass(frozen=True)
class Spots:
    """Where cars stand, a row for each."""

    positions: NDArray[np.float64]
    rotations: NDArray[np.float64]  # Quaternions: x, y, z, w.
    hints: NDArray[np.uint64]

    @property
    def forwards(self) -> NDArray[np.float64]:
        x, y, z, w = self.rotations.T
        return np.stack([2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)], 1)


def _spots(messages: Iterable[drive.Spot]) -> Spots:
    poses = [(spot.pose.position, spot.pose.rotation, spot.hint) for spot in messages]
    return Spots(
        np.array([(p.x, p.y, p.z) for p, _, _ in poses]),
        np.array([(q.x, q.y, q.z, q.w) for _, q, _ in poses]),
        np.array([hint for _, _, hint in poses], np.uint64),
    )


class Client:
    """Each call raises `Error` if it fails as a whole. Threads may share a client.

    `server` and `token` default to TRACKD_SERVER and TRACKD_TOKEN. For TLS, pass
    `grpc.ssl_channel_credentials()`.

    `timeout` is the longest that a whole call may take, in seconds, and defaults to TRACKD_TIMEOUT.
    For a watch it limits the wait for the first message, and for `drive()` each batch. `math.inf`
    means no limit. Without it most calls get 30 seconds, and imports, jobs and transfers run for as
    long as the server is not silent for 10 minutes.
    """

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

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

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

    def query(self, cars: Cars, min_revision: int = 0) -> Answers:
        """One batch. Give the cars their last `hints` or `states`, as the server keeps nothing."""
        request = twin("QueryCarsRequest")(min_revision=min_revision)
        count = encode_cars(cars, request.cars)
        return Answers(self.call(request, twin("QueryCarsResponse")), count, cars.preview_count)

    def drive(self, *, timeout: float | None = None) -> "Stream":
        return Stream(self, timeout)

    def grid(self, count: int, driver: Driver = Driver(), columns: int = 2) -> Spots:
        """A starting grid, pole position first."""
        request = drive.GetGridRequest(
            count=count, vehicle=driver.vehicle, reversed=driver.route.reversed, columns=columns
        )
        return _spots(self.call(request, drive.GetGridResponse).spots)

    def respawn(
        self, position: ArrayLike, driver: Driver = Driver(), hint: int = 0, run_up_m: float = 0
    ) -> Spots:
        """Where to put back one car that is lost, as one row."""
        request = drive.GetRespawnRequest(hint=int(hint), run_up_m=run_up_m)
        request.position.x, request.position.y, request.position.z = np.asarray(position, float)
        encode_driver(driver, request.driver)
        return _spots([self.call(request, drive.GetRespawnResponse).spot])

    def choose_route(
        self, seed: int, reversed: bool = False, branch_chance: float | None = None
    ) -> Route:
        """An arm at each fork, at random, but none that is to be avoided."""
        request = drive.ChooseRouteRequest(seed=seed, reversed=reversed, branch_chance=branch_chance)
        chosen = self.call(request, drive.ChooseRouteResponse).route
        return Route(tuple(chosen.branch_ids), reversed)

    def scan(
        self,
        positions: ArrayLike,
        forwards: ArrayLike,
        beams: int = 1080,
        arc_rad: float = 1.5 * np.pi,
        range_m: float = 1000,
        ignore_ids: ArrayLike = 0,
    ) -> NDArray[np.float32]:
        """Ranges of level lidars, of the shape (lidars, beams), from left to right.

        `ignore_ids` has the body that each is mounted on.
        """
        places = np.asarray(positions, float).reshape(-1, 3)
        x, _, z = np.broadcast_to(np.asarray(forwards, float), places.shape).T
        ignored = np.broadcast_to(np.asarray(ignore_ids, np.uint64), x.shape)
        request = cast.ScanRequest(beams=beams, arc_rad=arc_rad, range_m=range_m)
        for place, heading, own_id in zip(places, np.arctan2(x, z), ignored):
            pose = request.scanners.add(ignore_body_id=int(own_id)).pose
            pose.position.x, pose.position.y, pose.position.z = place
            pose.rotation.y, pose.rotation.w = np.sin(heading / 2), np.cos(heading / 2)
        ranges = self.call(request, twin("ScanResponse")).ranges_m
        return np.frombuffer(ranges, "<f4").reshape(len(places), beams)

    def vehicles(self) -> dict[str, Vehicle]:
        listed = self.call(drive.ListVehiclesRequest(), drive.ListVehiclesResponse)
        return {vehicle.name: vehicle for vehicle in listed.vehicles}

    def edit(self, *edits: Edit) -> EditTrackResponse:
        """Commits all of these edits, or none."""
        return self.call(EditTrackRequest(edits=edits), EditTrackResponse)

    def put_vehicle(self, name: str, vehicle: Vehicle) -> int:
        """Stores all of `vehicle` under this name, as one of `Answers.learned`. Gives the revision."""
        fields = {field.name: getattr(vehicle, field.name) for field in Vehicle.DESCRIPTOR.fields}
        fields.update(name=name, driven_share=vehicle.driven_share or 1)
        del fields["preset"]
        return self.edit(Edit(put_vehicle=PutVehicle(**fields))).revision

    def set_weather(self, grip: float) -> int:
        """Multiplies the grip of every surface by this; dry is 1. Gives the revision."""
        return self.edit(Edit(set_weather=SetWeather(grip=grip))).revision

    def _prepare(
        self, request: Message, response: type[Response], timeout: float | None
    ) -> Request[Response]:
        if getattr(request, "session", None) == "":
            setattr(request, "session", self.session)
        return Request(self._connection, request, response, checked_timeout(timeout) or self.timeout)


class Stream:
    """A Drive stream, which keeps each car's hint, progress and driver. It is for one thread.

    After an `Error` it is over: open another, and give the cars their last `states`.
    """

    def __init__(self, client: Client, timeout: float | None = None) -> None:
        self._client = client
        self._limit = checked_timeout(timeout) or client.timeout or QUICK_TIMEOUT_S
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        method = client._connection.channel.stream_stream(
            "/trackd.v1.DriveService/Drive", serialize, twin("DriveResponse").FromString
        )
        metadata = client._connection.metadata_for(client.session)
        self._call = method(iter(self._requests.get, None), metadata=metadata)
        self._responses: Iterator[Any] = self._call
        self._watchdog = Watchdog(self._call.cancel, self._limit)
        weakref.finalize(self, self._watchdog.stop)

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._requests.put(None)
        self._watchdog.stop()

    def ask(self, cars: Cars, forget_ids: Sequence[int] = (), min_revision: int = 0) -> Answers:
        """`forget_ids` are the cars that have left, or that start afresh with this batch."""
        request = twin("DriveRequest")(session=self._client.session, min_revision=min_revision)
        request.forget_ids.extend(int(one) for one in forget_ids)
        count = encode_cars(cars, request.cars)
        self._requests.put(request)
        self._watchdog.due = time.monotonic() + self._limit
        try:
            response = next(self._responses, None)
        except BaseException as failure:
            # After an interrupt too, the next answer would be to the wrong batch.
            self._responses = iter(())
            self._call.cancel()
            if isinstance(failure, grpc.RpcError):
                late = self._watchdog.fired
                raise self._client._connection.explain(failure, self._limit, late) from None
            raise
        finally:
            self._watchdog.due = math.inf
        if response is None:
            raise Error("CANCELLED", "", "the stream is over; open another")
        return Answers(response, count, cars.preview_count)
