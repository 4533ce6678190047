"""Every edit as a method. proto/trackd/v1/edit.proto and bulk_edit.proto describe each in full.

An argument that is left out changes nothing. None clears a value that may be absent.
"""

import abc
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsFloat

from numpy.typing import ArrayLike

from trackd._arrays import limit_or_none, ma, rows, spread
from trackd._edited import KEEP, Edited, Keep, Range, Ref, Snap
from trackd._enums import ZoneKind
from trackd._model import Edge, EngineCurve, GripTable, TyreCurve, Vehicle
from trackd._service.convert import encode, fields_of
from trackd.v1 import model_pb2
from trackd.v1.edit_pb2 import Edit, PutVehicle

Attributes = Mapping[str, str | None]  # None removes the key.
LayerRules = Mapping[str, str | Sequence[str]]  # For each layer, the globs of its objects' names.
Step = tuple[Edit, Edited]

_temp_ids = itertools.count(1)


def layer_rules(layers: LayerRules) -> list[dict[str, str]]:
    listed = {layer: [globs] if isinstance(globs, str) else globs for layer, globs in layers.items()}
    return [{"layer": layer, "glob": glob} for layer, globs in listed.items() for glob in globs]


def _step(kind: str, /, **fields: Any) -> Step:
    if kind in ("create_path", "create_branch", "create_interface"):
        fields["temp_id"] = f"new-{next(_temp_ids)}"
    edit = Edit()
    encode(getattr(edit, kind), **fields).SetInParent()
    return edit, Edited(kind, fields.get("temp_id"))


def _masked(clearable: dict[str, Any], attributes: Attributes | None = None, /, **others: Any) -> dict[str, Any]:
    """The `fields` and `mask` of an edit. A `clearable` one is left alone by KEEP, and the others by None."""
    fields = {name: value for name, value in others.items() if value is not None}
    for name, value in clearable.items():
        if value is not KEEP:
            fields[name] = limit_or_none(value) if name.endswith("_mps") else value
    paths = list(fields)
    if attributes:
        fields["attributes"] = {key: text for key, text in attributes.items() if text is not None}
        paths += ["attributes." + key for key in attributes]
    return {"fields": fields, "mask": {"paths": paths}}


def _grounding(snap: bool | Snap) -> dict[str, Any]:
    if not isinstance(snap, Snap):
        return {"skip": not snap}
    options = {"layers": snap.layers, "mode": snap.mode, "max_distance_m": snap.max_distance_m}
    return {"walls": snap.walls, "options": options}


class Editor(abc.ABC):
    """A `Client` commits each of these at once, as one revision. A `Batch` collects them."""

    @abc.abstractmethod
    def _submit(self, steps: Sequence[Step]) -> None: ...

    def _one(self, kind: str, /, **fields: Any) -> Edited:
        step = _step(kind, **fields)
        self._submit([step])
        return step[1]

    def _all(self, steps: Sequence[Step]) -> list[Edited]:
        self._submit(steps)
        return [edited for _, edited in steps]

    # Paths

    def add_path(
        self, positions: ArrayLike = (), width_m: ArrayLike = 10, *, closed: bool = False, name: str = "",
        speed_limit_mps: SupportsFloat | None = None, ai_avoid: bool = False, two_way: bool = False,
        from_interface: Ref | None = None, rejoin_interface: Ref | None = None, snap: bool | Snap = True,
    ) -> Edited:
        """Adds a path with an interface at each of `positions`, facing along the road.

        The first path is the main one. The result's `interfaces` are those that it was given.
        """
        path = _step("create_path", fields=dict(
            closed=closed, name=name, speed_limit_mps=limit_or_none(speed_limit_mps), ai_avoid=ai_avoid,
            two_way=two_way, from_interface=from_interface, rejoin_interface=rejoin_interface))
        points = rows("positions", positions)
        laid = [
            _step("create_interface", at_end_of_path=path[1], snap=_grounding(snap),
                  fields={"position": point, "width_m": width})
            for point, width in zip(points, spread("width_m", width_m, (len(points),)))
        ]
        path[1].interfaces = tuple(edited for _, edited in laid)
        after = [_step("align_interfaces", range=Range(path=path[1]))] if laid else []
        if laid and isinstance(snap, Snap) and snap.walls:  # The walls have only now found their places.
            after.append(_step("snap_interfaces", range=Range(path=path[1]), snap=_grounding(snap)))
        return self._all([path, *laid, *after])[0]

    def add_branch(
        self, from_interface: Ref, rejoin_interface: Ref | None = None, *, left: bool = False, name: str = "",
        speed_limit_mps: SupportsFloat | None = None, ai_avoid: bool = False, snap: bool | Snap = True,
    ) -> Edited:
        """Adds a bypass beside the road, or with no `rejoin_interface` the start of a branch."""
        fields = dict(from_interface=from_interface, rejoin_interface=rejoin_interface, name=name,
                      speed_limit_mps=limit_or_none(speed_limit_mps), ai_avoid=ai_avoid)
        return self._one("create_branch", fields=fields, left=left, snap=_grounding(snap))

    def set_path(
        self, path: Ref | None = None, *, name: str | None = None, closed: bool | None = None,
        speed_limit_mps: SupportsFloat | None | Keep = KEEP, ai_avoid: bool | None = None,
        two_way: bool | None = None, from_interface: Ref | None | Keep = KEEP,
        rejoin_interface: Ref | None | Keep = KEEP, from_switched: bool | None = None,
        rejoin_switched: bool | None = None,
    ) -> Edited:
        """Changes a path, the main one by default. `from_switched` throws the switch where it leaves."""
        return self._one("update_path", path=path, **_masked(
            dict(speed_limit_mps=speed_limit_mps, from_interface=from_interface, rejoin_interface=rejoin_interface),
            name=name, closed=closed, ai_avoid=ai_avoid, two_way=two_way, from_switched=from_switched,
            rejoin_switched=rejoin_switched))

    def rejoin_path(self, path: Ref) -> Edited:
        """Joins a branch's end to the nearest road ahead of it."""
        return self._one("rejoin_path", path=path)

    def reverse(self, path: Ref | None = None) -> Edited:
        """Turns the driving direction round, of every path by default."""
        return self._one("reverse_paths", path=path)

    def move_start_line(self, interface: Ref | None = None, *, station_m: float | None = None) -> Edited:
        if (interface is None) == (station_m is None):
            raise ValueError("give either interface or station_m")
        return self._one("move_start_line", interface=interface, station_m=station_m)

    def delete_path(self, path: Ref) -> Edited:
        return self._one("delete_path", path=path)

    # Interfaces

    def add_interface(
        self, position: ArrayLike | None = None, *, path: Ref | None = None, after: Ref | None = None,
        before: Ref | None = None, into: Ref | None = None, rotation: ArrayLike | None = None,
        width_m: float | None = None, radius_m: float | None = None, attributes: Mapping[str, str] | None = None,
        spacing_m: float | None = None, snap: bool | Snap = True,
    ) -> Edited:
        """Adds one at the end of `path`, `after` or `before` an interface, or `into` a path where it fits best.

        By default it goes at the end of the main path. What is not given follows from its neighbours.
        """
        if sum(place is not None for place in (path, after, before, into)) > 1:
            raise ValueError("give only one of path, after, before and into")
        fields = dict(position=position, rotation=rotation, width_m=width_m, radius_m=radius_m, attributes=attributes)
        return self._one("create_interface", at_end_of_path=path, after_interface=after, before_interface=before,
                         into_path=into, fields=fields, spacing_m=spacing_m, snap=_grounding(snap))

    def set_interface(
        self, interface: Ref, *, position: ArrayLike | None = None, rotation: ArrayLike | None = None,
        width_m: float | None = None, radius_m: float | None | Keep = KEEP, hidden: bool | None = None,
        left_edge: Edge | None | Keep = KEEP, right_edge: Edge | None | Keep = KEEP,
        attributes: Attributes | None = None, snap: bool | Snap = True,
    ) -> Edited:
        """Moves, turns or reshapes an interface. One that is moved is snapped, unless `snap` is False."""
        return self._one("update_interface", interface=interface, snap=_grounding(snap), **_masked(
            dict(radius_m=radius_m, left_edge=left_edge, right_edge=right_edge), attributes,
            position=position, rotation=rotation, width_m=width_m, hidden=hidden))

    def set_interfaces(
        self, within: Range = Range(), *, width_m: float | None = None, radius_m: float | None | Keep = KEEP,
        hidden: bool | None = None, left_edge: Edge | None | Keep = KEEP, right_edge: Edge | None | Keep = KEEP,
        attributes: Attributes | None = None,
    ) -> Edited:
        """Gives all the interfaces of a range the same values."""
        return self._one("update_interfaces", range=within, **_masked(
            dict(radius_m=radius_m, left_edge=left_edge, right_edge=right_edge), attributes,
            width_m=width_m, hidden=hidden))

    def move_interfaces(
        self, interfaces: Iterable[Ref], positions: ArrayLike, width_m: ArrayLike | None = None, *,
        snap: bool | Snap = True,
    ) -> list[Edited]:
        """Gives each interface its own position and perhaps width, and faces it along the road."""
        refs = list(interfaces)
        points = spread("positions", rows("positions", positions), (len(refs), 3))
        widths: Any = [None] * len(refs) if width_m is None else spread("width_m", width_m, (len(refs),))
        moves = [
            _step("update_interface", interface=ref, snap=_grounding(snap), fields={"position": at, "width_m": width})
            for ref, at, width in zip(refs, points, widths)
        ]
        return self._all([*moves, _step("align_interfaces", interfaces=refs)] if refs else [])[:-1]

    def delete_interface(self, interface: Ref) -> Edited:
        return self._one("delete_interface", interface=interface)

    def snap_interfaces(self, within: Range | Ref = Range(), snap: Snap = Snap()) -> Edited:
        """Puts one interface or a range on the ground, or by default all. Any misses are in the result."""
        which: Any = {"range": within} if isinstance(within, Range) else {"interfaces": [within]}
        return self._one("snap_interfaces", snap=_grounding(snap), **which)

    def align(self, within: Range = Range()) -> Edited:
        """Turns interfaces to face along the road."""
        return self._one("align_interfaces", range=within)

    def transform(
        self, within: Range = Range(), *, translation: ArrayLike | None = None, rotation: ArrayLike | None = None,
        scale: float | None = None, pivot: ArrayLike | None = None, keep_widths: bool = False,
    ) -> Edited:
        """Scales, then rotates, then moves."""
        return self._one("transform_interfaces", range=within, translation=translation, rotation=rotation,
                         scale=scale, pivot=pivot, keep_widths=keep_widths)

    def resample(self, spacing_m: float, within: Range = Range(), *, straight: bool = False) -> Edited:
        return self._one("resample_interfaces", range=within, spacing_m=spacing_m, straight=straight)

    def simplify(self, tolerance_m: float, within: Range = Range()) -> Edited:
        return self._one("simplify_interfaces", range=within, tolerance_m=tolerance_m)

    def smooth(self, length_m: float, within: Range = Range()) -> Edited:
        return self._one("smooth_interfaces", range=within, length_m=length_m)

    # Nodes

    def add_node(
        self, interface: Ref, *, t: float | None = None, max_speed_mps: SupportsFloat | None | Keep = KEEP,
        pinned: bool | None = None, attributes: Attributes | None = None,
    ) -> Edited:
        """Adds a node on the lowest free line, which is the result's `line`."""
        return self._one("add_node", interface=interface,
                         **_masked({"max_speed_mps": max_speed_mps}, attributes, t=t, pinned=pinned))

    def set_node(
        self, where: Ref | Range, line: int = 0, *, t: float | None = None,
        max_speed_mps: SupportsFloat | None | Keep = KEEP, pinned: bool | None = None, hidden: bool | None = None,
        attributes: Attributes | None = None,
    ) -> Edited:
        """Changes a line's node at one interface, or all those of a range. A missing one is created."""
        return self._one("update_nodes", range=where if isinstance(where, Range) else Range(where, where), line=line,
                         **_masked({"max_speed_mps": max_speed_mps}, attributes, t=t, pinned=pinned, hidden=hidden))

    def set_line(
        self, interfaces: Iterable[Ref], line: int = 0, *, t: ArrayLike | None = None,
        max_speed_mps: ArrayLike | Sequence[float | None] | None | Keep = KEEP,
    ) -> list[Edited]:
        """Gives each interface's node its own values, as in a column of `Path.t` and `Path.max_speed_mps`.

        A masked `t` stays as it is, and a masked speed means no limit. A missing node is created.
        """
        refs = list(interfaces)
        steps = []
        for ref, one_t, speed in zip(refs, _each("t", t, len(refs)), _each("max_speed_mps", max_speed_mps, len(refs))):
            if one_t is not None or speed is not KEEP:
                written = _masked({"max_speed_mps": speed}, t=one_t)
                steps.append(_step("update_nodes", range=Range(ref, ref), line=line, **written))
        return self._all(steps)

    def delete_node(self, interface: Ref, line: int = 0) -> Edited:
        return self._one("delete_node", interface=interface, line=line)

    # Zones

    def add_zone(
        self, first: Ref, last: Ref, kind: ZoneKind = ZoneKind.SURFACE, *, name: str = "", from_t: float = 0,
        to_t: float = 1, grip: float | None = None,
    ) -> Edited:
        return self._one("create_zone", fields=dict(
            first_interface=first, last_interface=last, kind=kind, name=name, from_t=from_t, to_t=to_t, grip=grip))

    def set_zone(
        self, zone: Ref, *, first: Ref | None = None, last: Ref | None = None, kind: ZoneKind | None = None,
        name: str | None = None, from_t: float | None = None, to_t: float | None = None, grip: float | None = None,
    ) -> Edited:
        return self._one("update_zone", id=zone, fields=dict(
            first_interface=first, last_interface=last, kind=kind, name=name, from_t=from_t, to_t=to_t, grip=grip))

    def delete_zone(self, zone: Ref) -> Edited:
        return self._one("delete_zone", id=zone)

    # The rest of the session

    def put_vehicle(self, name: str, vehicle: Vehicle | model_pb2.Vehicle) -> Edited:
        """Stores all of `vehicle` under this name. It may be one of `vehicles()` or of `Answers.learned`."""
        fields = {field: getattr(vehicle, field) for field in model_pb2.Vehicle.DESCRIPTOR.fields_by_name}
        fields.update({table: fields[table] or {} for table in ("engine_curve", "tyre_curve", "grip_table")})
        fields.update(name=name, driven_share=vehicle.driven_share or 1)
        del fields["preset"]
        return self._one("put_vehicle", **fields)

    def set_vehicle(
        self, name: str, base: str = "", *, engine_curve: EngineCurve | None | Keep = KEEP,
        tyre_curve: TyreCurve | None | Keep = KEEP, grip_table: GripTable | None | Keep = KEEP,
        table_files: Sequence[bytes] = (), **numbers: float,
    ) -> Edited:
        """Stores a copy of `base`, or changes the vehicle of this name. `numbers` are fields of `Vehicle`."""
        if unknown := set(numbers) - set(PutVehicle.DESCRIPTOR.fields_by_name):
            raise TypeError(f"a vehicle has no number {min(unknown)}")
        tables = dict(engine_curve=engine_curve, tyre_curve=tyre_curve, grip_table=grip_table)
        given = {key: fields_of(table) if table else {} for key, table in tables.items() if table is not KEEP}
        return self._one("put_vehicle", name=name, base=base, table_files=table_files, **given, **numbers)

    def delete_vehicle(self, name: str) -> Edited:
        return self._one("delete_vehicle", name=name)

    def set_weather(self, grip: float) -> Edited:
        """Multiplies the grip of every surface by this. Dry is 1."""
        return self._one("set_weather", grip=grip)

    def set_pose(self, position: ArrayLike | None = None, rotation: ArrayLike | None = None) -> Edited:
        """Places the whole track in the world. Meshes stay where they are."""
        return self._one("set_track_pose", pose={"position": position, "rotation": rotation})

    def set_settings(
        self, *, spacing_m: float | None = None, cast_layer_mask: int | None = None, frame: str | None = None,
        origin: ArrayLike | None = None, wall_colour: ArrayLike | None = None, node_colour: ArrayLike | None = None,
        gizmo_mask: int | None = None,
    ) -> Edited:
        """`frame` and `origin` say how later files and framed queries lie in the session."""
        return self._one("update_settings", spacing_m=spacing_m, cast_layer_mask=cast_layer_mask,
                         placement_frame=frame, placement_origin=origin, wall_colour=wall_colour,
                         node_colour=node_colour, gizmo_mask=gizmo_mask)

    def set_mesh_layers(self, name: str, layers: LayerRules) -> Edited:
        return self._one("update_mesh", name=name, layers=layer_rules(layers))

    def delete_mesh(self, name: str) -> Edited:
        return self._one("delete_mesh", name=name)


def _each(name: str, given: Any, count: int) -> list[Any]:
    """A value for each of `count`, with None for those that are masked."""
    if given is None or given is KEEP:
        return [given] * count
    if isinstance(given, (list, tuple)):
        values = [None if value is ma.masked else value for value in given]
    else:
        values = ma.asanyarray(given).tolist()
    return list(spread(name, values, (count,), object))
