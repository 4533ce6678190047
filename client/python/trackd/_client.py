"""The connection to one session of a server."""

import os
import queue
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote

import grpc
import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

from trackd._answers import Answers
from trackd._cars import Cars, Driver, Route, encode_cars, encode_driver
from trackd._errors import Error, decode_error
from trackd._wire import twin
from trackd.v1 import cast_service_pb2 as cast
from trackd.v1 import drive_service_pb2 as drive
from trackd.v1.model_pb2 import Vehicle

_Response = TypeVar("_Response", bound=Message)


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


def _serialize(request: Message) -> bytes:
    return bytes(request.SerializeToString())


class Client:
    """Each call raises `Error` if it fails as a whole. Threads may share a client.

    `server` and `token` default to TRACKD_SERVER and TRACKD_TOKEN. For TLS, pass
    `grpc.ssl_channel_credentials()`.
    """

    def __init__(
        self,
        session: str,
        server: str | None = None,
        *,
        token: str | None = None,
        credentials: grpc.ChannelCredentials | None = None,
    ) -> None:
        self.session = session
        self.server = server or os.environ.get("TRACKD_SERVER") or "127.0.0.1:7450"
        token = (token or os.environ.get("TRACKD_TOKEN") or "").strip()
        self._metadata = [("authorization", "Bearer " + quote(token, "/+=%"))] if token else []
        options = [
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 2000),
            ("grpc.keepalive_time_ms", 1_000),
            ("grpc.http2.max_pings_without_data", 0),
        ]
        if self.server.startswith(("127.", "localhost:", "[::1]")):
            options.append(("grpc.enable_http_proxy", 0))
        self._channel = (
            grpc.secure_channel(self.server, credentials, options)
            if credentials
            else grpc.insecure_channel(self.server, options)
        )

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def call(self, request: Message, response: type[_Response]) -> _Response:
        """Makes any unary RPC, with messages from `trackd.v1`. An empty session means this one."""
        rpc = request.DESCRIPTOR.name.removesuffix("Request")
        (service,) = request.DESCRIPTOR.file.services_by_name.values()
        if getattr(request, "session", None) == "":
            setattr(request, "session", self.session)
        path = f"/{service.full_name}/{rpc}"
        metadata = self._metadata_for(getattr(request, "session", ""))
        with self._errors():
            method = self._channel.unary_unary(path, _serialize, response.FromString)
            answer: _Response = method(request, metadata=metadata)
        return answer

    def query(self, cars: Cars, min_revision: int = 0) -> Answers:
        """One batch. Give the cars their last `hints` or `states`, as the server keeps nothing."""
        request = twin("QueryCarsRequest")(min_revision=min_revision)
        count = encode_cars(cars, request.cars)
        return Answers(self.call(request, twin("QueryCarsResponse")), count, cars.preview_count)

    def drive(self) -> "Stream":
        return Stream(self)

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

    def _metadata_for(self, session: str) -> list[tuple[str, str]]:
        """A proxy routes by the session. The server refuses a name that has to be cut or quoted."""
        routing = [("trackd-session", quote(session[:64]))] if session else []
        return self._metadata + routing

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as failed:
            raise decode_error(failed, self.server) from None


class Stream:
    """A Drive stream, which keeps each car's hint and progress. It is for one thread.

    After an `Error` it is over: open another, and give the cars their last `states`.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        method = client._channel.stream_stream(
            "/trackd.v1.DriveService/Drive", _serialize, twin("DriveResponse").FromString
        )
        metadata = client._metadata_for(client.session)
        self._call = method(iter(self._requests.get, None), metadata=metadata)
        self._responses: Iterator[Any] = self._call

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._requests.put(None)

    def ask(self, cars: Cars, forget_ids: Sequence[int] = (), min_revision: int = 0) -> Answers:
        """`forget_ids` are the cars that have left, or that start afresh with this batch."""
        request = twin("DriveRequest")(session=self._client.session, min_revision=min_revision)
        request.forget_ids.extend(int(one) for one in forget_ids)
        count = encode_cars(cars, request.cars)
        self._requests.put(request)
        try:
            with self._client._errors():
                response = next(self._responses, None)
        except BaseException:
            # After an interrupt too, the next answer would be to the wrong batch.
            self._responses = iter(())
            self._call.cancel()
            raise
        if response is None:
            raise Error("CANCELLED", "", "the stream is over; open another")
        return Answers(response, count, cars.preview_count)
