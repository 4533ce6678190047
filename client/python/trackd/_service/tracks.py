"""Reading a track, whole or in pieces, and judging it."""

import math
from typing import Any, SupportsIndex

import numpy as np

from trackd._arrays import masked, masked_limits
from trackd._model import LINES, Change, Interface, Node, Path, StoredInterface, Track
from trackd._places import Ground
from trackd._results import Lap, Validation
from trackd._service.caller import ClientBase
from trackd._service.convert import decode, vectors


def decode_change(change: Any) -> Change:
    interfaces = tuple(decode(StoredInterface, link.interface) for link in change.links)
    return decode(Change, change, interfaces=interfaces, previous_ids=tuple(link.previous_id for link in change.links))


def _edge_columns(interfaces: list[Any]) -> dict[str, Any]:
    values = np.zeros((4, len(interfaces), 2))
    values[2:] = math.nan
    for row, interface in enumerate(interfaces):
        for side, name in enumerate(("left_edge", "right_edge")):
            if interface.HasField(name):
                edge = getattr(interface, name)
                values[:, row, side] = edge.kerb_m, edge.runoff_m, edge.kerb_grip, edge.runoff_grip
    kerb_grip, runoff_grip = (masked(grips, np.isnan(grips)) for grips in values[2:])
    return {"kerb_m": values[0], "runoff_m": values[1], "kerb_grip": kerb_grip, "runoff_grip": runoff_grip}


def _node_columns(interfaces: list[Any]) -> dict[str, Any]:
    nodes = [node for interface in interfaces for node in interface.nodes]
    rows = np.repeat(np.arange(len(interfaces)), np.array([len(one.nodes) for one in interfaces], int))
    lines = np.array([node.line for node in nodes], int)

    def table(values: Any, blank: float | bool, *inner: int) -> Any:
        filled = np.full((len(interfaces), LINES, *inner), blank)
        filled[rows, lines] = values
        return filled

    t = table([node.t for node in nodes], math.nan)
    positions = table(vectors(node.position for node in nodes), math.nan, 3)
    speeds = table([node.max_speed_mps if node.HasField("max_speed_mps") else math.inf for node in nodes], math.inf)
    return {
        "t": masked(t, np.isnan(t)),
        "node_positions": masked(positions, np.isnan(positions)),
        "max_speed_mps": masked_limits(speeds),
        "speed_is_baked": table([node.speed_is_baked for node in nodes], False),
        "pinned": table([node.pinned for node in nodes], False),
    }


def _decode_path(path: Any) -> Path:
    interfaces = list(path.interfaces)

    def column(name: str, dtype: Any = float) -> Any:
        return np.array([getattr(one, name) for one in interfaces], dtype)

    return decode(
        Path,
        path,
        ids=column("id", np.uint64),
        positions=vectors(one.position for one in interfaces),
        rotations=vectors((one.rotation for one in interfaces), "xyzw"),
        forwards=vectors(one.look for one in interfaces),
        left_walls=vectors(one.left_wall for one in interfaces),
        right_walls=vectors(one.right_wall for one in interfaces),
        width_m=column("width_m"),
        station_m=column("station_m"),
        effective_radius_m=column("effective_radius_m"),
        hidden=column("hidden", bool),
        attributes=tuple(dict(one.attributes) for one in interfaces),
        **_edge_columns(interfaces),
        **_node_columns(interfaces),
    )


class TrackCalls(ClientBase):
    def track(self, at: int | str | None = None, *, min_revision: int = 0) -> Track:
        """The whole track as arrays: the latest, or that of a revision or a checkpoint."""
        whole = self._ask("GetTrack", at=at, min_revision=min_revision)
        paths = tuple(map(_decode_path, whole.paths))
        return decode(Track, whole, paths=paths, weather_grip=whole.weather_grip or 1.0)

    def interface(self, id: SupportsIndex, *, min_revision: int = 0) -> Interface:
        answer = self._ask("GetInterface", interface_id=id, min_revision=min_revision)
        return decode(Interface, answer.interface, previous_id=answer.previous_id, next_id=answer.next_id)

    def node(self, interface: SupportsIndex, line: int = 0, *, min_revision: int = 0) -> Node:
        """Raises an `Error` with the reason UNKNOWN_NODE if the line has none there."""
        return decode(Node, self._ask("GetNode", interface_id=interface, line=line, min_revision=min_revision).node)

    def validate(
        self, vehicle: str = "gt", line: int = 0, *, ground: Ground | None = None, min_revision: int = 0
    ) -> Validation:
        """Lists what is wrong with the track."""
        answer = self._ask("ValidateTrack", vehicle=vehicle, line=line, ground=ground, min_revision=min_revision)
        return decode(Validation, answer)

    def laps(self, vehicle: str = "gt", line: int = 0, *, min_revision: int = 0) -> list[Lap]:
        """One line of each path, the main path's first, with the speeds of a flying lap."""
        answer = self._ask("GetLaps", vehicle=vehicle, line=line, min_revision=min_revision)
        return [decode(Lap, lap) for lap in answer.laps]
