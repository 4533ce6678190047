"""What drivers ask. proto/trackd/v1/drive_service.proto describes each call.

A `frame` names the engine, such as "godot", whose axes, unit and signs a call's values are in.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trackd._answers import Answers
from trackd._arrays import rows, spread
from trackd._cars import Cars, Driver, Route
from trackd._enums import AtEnd
from trackd._errors import Error
from trackd._places import Followers, Ground, Speed, Spots, Standing, place_columns
from trackd._service.caller import ClientBase
from trackd._service.car_messages import MessageAnswers, decode_errors, encode_cars
from trackd._service.convert import decode, vectors
from trackd._service.parts import ask_in_parts
from trackd._service.streams import PATIENCE_S, Stream
from trackd._service.wire import twin
from trackd.v1.model_pb2 import Vehicle


def _spots(spots: Sequence[Any], frame: str) -> Spots:
    return Spots(
        vectors(spot.pose.position for spot in spots),
        vectors((spot.pose.rotation for spot in spots), "xyzw"),
        np.array([spot.hint for spot in spots], np.uint64),
        np.array([spot.path_id for spot in spots], np.uint64),
        np.array([spot.station_m for spot in spots], float),
        np.array([spot.on_mesh for spot in spots], bool),
        frame,
    )


class DriveCalls(ClientBase):
    def speed(
        self, position: ArrayLike, driver: Driver = Driver(), *, forward: ArrayLike | None = None, hint: int = 0,
        look_ahead_m: float = 0, target: ArrayLike | None = None, straight_within_rad: float | None = None,
        preview_m: float = 0, preview_count: int = 16, frame: str = "", min_revision: int = 0,
    ) -> Speed:
        """Says where one car is, where to steer and how fast it may go. For many, use `query()`."""
        if driver.skill is not None or driver.style is not None:
            raise ValueError("speed() goes by the vehicle's own skill; use query() for a driver's skill or style")
        answer = self._ask(
            "GetSpeed", position=position, vehicle=driver.vehicle, line=driver.line, route=driver.route,
            hint=hint or None, look_ahead_m=look_ahead_m, forward=forward, target=target,
            straight_within_rad=straight_within_rad, with_surface=True, frame=frame, min_revision=min_revision,
            preview={"length_m": preview_m, "count": preview_count} if preview_m else None)
        limit = answer.node_max_speed_mps if answer.HasField("node_max_speed_mps") else np.ma.masked
        return decode(Speed, answer, max_speed_mps=limit)

    def query(self, cars: Cars, min_revision: int = 0) -> Answers:
        """One batch. Give the cars their last `hints` or `states`, as the server keeps nothing."""
        request = twin("QueryCarsRequest")(min_revision=min_revision)
        count = encode_cars(cars, request.cars)
        try:
            return MessageAnswers(self.call(request, twin("QueryCarsResponse")), count, cars.preview_count)
        except Error as error:
            if error.reason != "LIMIT_EXCEEDED":
                raise
        # Only a stream can give an answer in parts.
        with Stream(self, patience=0) as stream:
            response = stream._ask(twin("DriveRequest")(cars=request.cars, min_revision=min_revision, as_query=True))
        return MessageAnswers(response, count, cars.preview_count)

    def drive(self, *, timeout: float | None = None, patience: float = PATIENCE_S) -> Stream:
        """Opens a stream. It waits `patience` seconds for a server that is away, and with 0 never reconnects."""
        return Stream(self, timeout, patience)

    def grid(
        self, count: int, driver: Driver = Driver(), columns: int = 2, *, gap_m: float | None = None,
        ground: Ground | None = None, frame: str = "",
    ) -> Spots:
        """A starting grid, pole position first."""
        answer = self._ask("GetGrid", count=count, vehicle=driver.vehicle, reversed=driver.route.reversed,
                           columns=columns, gap_m=gap_m, ground=ground, frame=frame)
        return _spots(answer.spots, frame)

    def respawn(
        self, position: ArrayLike, driver: Driver = Driver(), hint: int = 0, run_up_m: float = 0, *,
        ground: Ground | None = None, frame: str = "",
    ) -> Spots:
        """Where to put back one car that is lost, as one row."""
        answer = self._ask("GetRespawn", position=position, driver=driver, hint=int(hint), run_up_m=run_up_m,
                           ground=ground, frame=frame)
        return _spots([answer.spot], frame)

    def poses(
        self, station_m: ArrayLike, lateral_m: ArrayLike = 0, path_ids: ArrayLike = 0, *, reversed: bool = False,
        ground: Ground | None = None, frame: str = "",
    ) -> Spots:
        """Where a car stands at each station and offset from the road's middle, on the main path by default."""
        places = [
            {"station": {"path_id": path_id, "station_m": station}, "lateral_m": lateral}
            for station, lateral, path_id in zip(*place_columns(station_m, lateral_m, path_ids))
        ]

        def ask(part: slice) -> Any:
            return self._ask("GetPoses", places=places[part], reversed=reversed, ground=ground, frame=frame).spots

        return _spots([spot for part in ask_in_parts(len(places), ask) for spot in part], frame)

    def choose_route(self, seed: int, reversed: bool = False, branch_chance: float | None = None) -> Route:
        """An arm at each fork, at random, but none that is to be avoided."""
        chosen = self._ask("ChooseRoute", seed=seed, reversed=reversed, branch_chance=branch_chance).route
        return Route(chosen.branch_ids, reversed)

    def standings(self) -> list[Standing]:
        """The cars of all the session's streams that ask for `Output.RACE`, the leader first."""
        return [decode(Standing, entry) for entry in self._pages("GetStandings", "entries")]

    def vehicles(self) -> dict[str, Vehicle]:
        """The presets and the session's own."""
        return {vehicle.name: vehicle for vehicle in self._ask("ListVehicles").vehicles}

    def follow_waypoints(
        self, positions: ArrayLike, speeds_mps: ArrayLike, tick_s: float, *, arrival_radius_m: float,
        turn_rate_rad_per_s: float, forwards: ArrayLike | None = None, waypoint_ids: ArrayLike = 0,
        pitch: bool = False, at_end: AtEnd | None = None, line: int = 0, route: Route = Route(), frame: str = "",
    ) -> Followers:
        """Moves things that have no physics from node to node, for one tick."""
        points = rows("positions", positions)
        count = len(points)
        facings: Any = [None] * count if forwards is None else spread("forwards", forwards, (count, 3))
        followers = [
            {"position": position, "forward": forward, "speed_mps": speed, "waypoint_id": waypoint}
            for position, forward, speed, waypoint in zip(
                points, facings, spread("speeds_mps", speeds_mps, (count,)),
                spread("waypoint_ids", waypoint_ids, (count,), np.uint64))
        ]
        answer = self._ask(
            "FollowWaypoints", followers=followers, tick_s=tick_s, arrival_radius_m=arrival_radius_m,
            turn_rate_rad_per_s=turn_rate_rad_per_s, pitch=pitch, at_end=at_end, line=line, route=route, frame=frame)
        results = answer.results
        return Followers(
            vectors(one.follower.position for one in results),
            vectors(one.follower.forward for one in results),
            np.array([one.follower.waypoint_id for one in results], np.uint64),
            vectors(one.waypoint for one in results),
            np.array([one.arrivals for one in results], np.uint32),
            np.array([one.finished for one in results], bool),
            decode_errors(answer.errors),
        )
