"""A session's live objects: bodies, casts, scans and trains."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trackd._arrays import rows, spread
from trackd._bodies import Beam, Body, BodyKind, CastFilter, CastResult, Collider, Fan, LiveBody, Sphere
from trackd._frames import level_rotations
from trackd._service.caller import ClientBase
from trackd._service.convert import decode, decode_pose, encode, fields_of, vectors
from trackd._service.parts import ask_in_parts
from trackd._service.streams import PATIENCE_S, Trains
from trackd._service.wire import twin
from trackd.v1.cast_service_pb2 import ScanRequest

_SHAPE_FIELDS = {type(None): "ray", Beam: "box", Sphere: "sphere", Fan: "fan"}


def _decode_collider(collider: Any) -> Collider:
    pose, is_box = decode_pose(collider.pose), collider.HasField("box_size_m")
    return Collider(
        None if is_box else collider.sphere_radius_m,
        vectors([collider.box_size_m])[0].tolist() if is_box else None,
        pose.position.tolist(),
        pose.rotation.tolist(),
        collider.shield,
    )


def decode_kind(kind: Any) -> BodyKind:
    given = {field.name: value for field, value in kind.ListFields()}
    return BodyKind(**dict(given, colliders=map(_decode_collider, kind.colliders)))


def _decode_body(body: Any) -> Body:
    colliders = tuple(map(_decode_collider, body.colliders))
    return decode(Body, body, colliders=colliders, velocity_mps=vectors([body.velocity_mps])[0],
                  **fields_of(decode_pose(body.pose)))


class TrafficCalls(ClientBase):
    def update_bodies(
        self, bodies: Iterable[Body] = (), remove_ids: Iterable[int] = (), *, owner: str = "",
        lifetime_s: float = 5, frame: str = "",
    ) -> int:
        """Adds, moves and removes an owner's bodies, and returns how many it then has.

        All of them expire unless it calls again within `lifetime_s`.
        """
        return int(self._ask("UpdateBodies", owner=owner, bodies=bodies, remove_ids=remove_ids,
                             lifetime_s=lifetime_s, frame=frame).body_count)

    def bodies(self, *, frame: str = "") -> list[LiveBody]:
        """All that are live, with cars and trains, in order of id."""
        entries = self._pages("ListBodies", "entries", frame=frame)
        return [decode(LiveBody, entry, body=_decode_body(entry.body)) for entry in entries]

    def hold(self, ids: Iterable[int], held: bool = True) -> None:
        """Makes cars or trains brake to a stop and stand, or lets them go again."""
        self._ask("HoldVehicles", ids=ids, held=held)

    def trains(
        self, *, seed: int = 0, vehicle: str = "train", gap_m: float = 1, layer: int = 0, max_trains: int = 8,
        frame: str = "", timeout: float | None = None, patience: float = PATIENCE_S,
    ) -> Trains:
        """Opens a stream of trains, which reconnects as `drive()` does."""
        options = dict(seed=seed, vehicle=vehicle, gap_m=gap_m, layer=layer, max_trains=max_trains)
        return Trains(self, options, frame, timeout, patience)

    def cast(
        self, origins: ArrayLike, directions: ArrayLike | None = None, range_m: ArrayLike = 1000,
        shape: Beam | Sphere | Fan | None = None, *, all: bool = False, up: ArrayLike | None = None,
        filter: CastFilter = CastFilter(), ignore_ids: ArrayLike = 0, aim_at_ids: ArrayLike = 0, frame: str = "",
        min_revision: int = 0,
    ) -> list[CastResult]:
        """Casts a ray or a shape from each origin. One origin, direction or other value may serve for all.

        `all` gives every hit, and not only the nearest. `ignore_ids` has the body that casts each.
        """
        starts = rows("origins", origins)
        ways: Any = [None] if directions is None else rows("directions", directions)
        count = len(ways) if len(starts) == 1 else len(starts)
        ways = ways * count if directions is None else spread("directions", ways, (count, 3))
        shared: dict[str, Any] = {_SHAPE_FIELDS[type(shape)]: shape or {}, "all": all, "up": up}
        casts = [
            dict(shared, origin=start, direction=way, range_m=reach, aim_at_body_id=aim,
                 filter=dict(fields_of(filter), ignore_body_id=own))
            for start, way, reach, own, aim in zip(
                spread("origins", starts, (count, 3)), ways, spread("range_m", range_m, (count,)),
                spread("ignore_ids", ignore_ids, (count,), np.uint64),
                spread("aim_at_ids", aim_at_ids, (count,), np.uint64))
        ]

        def ask(part: slice) -> Any:
            return self._ask("Cast", casts=casts[part], frame=frame, min_revision=min_revision).results

        return [decode(CastResult, result) for part in ask_in_parts(count, ask) for result in part]

    def scan(
        self, positions: ArrayLike, forwards: ArrayLike, beams: int = 1080, arc_rad: float = 1.5 * np.pi,
        range_m: float = 1000, ignore_ids: ArrayLike = 0, *, filter: CastFilter | None = None, frame: str = "",
        min_revision: int = 0,
    ) -> NDArray[np.float32]:
        """Ranges of level lidars, of the shape (lidars, beams), from left to right or in the frame's order.

        `ignore_ids` has the body that each is mounted on.
        """
        places = np.asarray(positions, float).reshape(-1, 3)
        rotations = level_rotations(spread("forwards", forwards, places.shape), frame)
        ignored = spread("ignore_ids", ignore_ids, (len(places),), np.uint64)

        def ask(part: slice) -> bytes:
            request = encode(ScanRequest(), beams=beams, arc_rad=arc_rad, range_m=range_m, filter=filter, frame=frame,
                             min_revision=min_revision)
            for place, turn, own_id in zip(places[part].tolist(), rotations[part].tolist(), ignored[part].tolist()):
                pose = request.scanners.add(ignore_body_id=own_id).pose
                pose.position.x, pose.position.y, pose.position.z = place
                pose.rotation.x, pose.rotation.y, pose.rotation.z, pose.rotation.w = turn
            return bytes(self.call(request, twin("ScanResponse")).ranges_m)

        return np.frombuffer(b"".join(ask_in_parts(len(places), ask)), "<f4").reshape(len(places), beams)
