"""Meshes, and the jobs that take long: adding a mesh, tracing and optimising."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trackd._arrays import rows
from trackd._edited import Range, Ref, Snap
from trackd._enums import JobStage, Objective
from trackd._errors import Error
from trackd._model import Mesh
from trackd._results import AddedMesh, MeshObject, Optimized, Progress, Snapped, Traced, TracedSurfaces, Triangles
from trackd._service.convert import decode, vectors
from trackd._service.edits import LayerRules, layer_rules
from trackd._service.files import FileCalls
from trackd._service.local_files import File
from trackd._service.parts import ask_in_parts

ProgressCallback = Callable[[Progress], object]
Surfaces = Mapping[str, float | None] | Sequence[str]  # Layers, with or without their grips.

# By the stages of AddMeshResponse: reading, indexing, storing and done.
_MESH_PROGRESS = {
    1: Progress(JobStage.WORKING, 0), 2: Progress(JobStage.WORKING, 0.5),
    3: Progress(JobStage.STORING, 0.9), 4: Progress(JobStage.DONE, 1),
}


def _surfaces(layers: Surfaces) -> list[dict[str, Any]]:
    grips = layers if isinstance(layers, Mapping) else dict.fromkeys([layers] if isinstance(layers, str) else layers)
    return [{"name": name, "grip": grip} for name, grip in grips.items()]


def _progress_of(message: Any) -> Progress:
    if hasattr(message, "progress"):
        return decode(Progress, message.progress)
    return _MESH_PROGRESS.get(message.stage, _MESH_PROGRESS[1])


class JobCalls(FileCalls):
    """A job returns when it has made its revision, and calls `progress` meanwhile.

    Setting `cancel`, from any thread or from `progress`, stops it. It then raises an `Error` with
    the reason WRITE_CANCELLED, or returns as usual if it was too late.
    """

    def add_mesh(
        self, file: File, layers: LayerRules | None = None, *, name: str = "", frame: str = "",
        scale: float | None = None, side_files: Iterable[File] | None = None,
        progress: ProgressCallback | None = None, cancel: threading.Event | None = None,
    ) -> AddedMesh:
        """Adds a model, or replaces the mesh of its name. It creates the session if it is new.

        `layers` puts its objects on layers by their names, as in `{"road": "road_*"}`.
        """
        with self._sending(file, side_files) as files:
            return decode(AddedMesh, self._run(
                "AddMesh", progress, cancel, create_session=True, files=files, name=name, frame=frame, scale=scale,
                layers=layer_rules(layers or {})))

    def meshes(self) -> list[Mesh]:
        return [decode(Mesh, one) for one in self._pages("ListMeshes", "meshes")]

    def mesh_objects(self, mesh: str) -> list[MeshObject]:
        """With the names that layer rules match."""
        return [decode(MeshObject, one) for one in self._pages("ListMeshObjects", "objects", mesh=mesh)]

    def triangles(self, mesh: str) -> Triangles:
        vertices, corners, layers = [np.empty((0, 3))], [np.empty((0, 3), np.uint32)], [np.empty(0, np.uint8)]
        before = 0
        with self._start("GetTriangles", mesh=mesh) as parts:
            for part in parts:
                vertices.append(np.array(part.vertices[:]).reshape(-1, 3) + vectors([part.origin]))
                corners.append(np.array(part.corners[:], np.uint32).reshape(-1, 3) + np.uint32(before))
                layers.append(np.full(len(corners[-1]), part.layer, np.uint8))
                before += len(vertices[-1])
        return Triangles(np.concatenate(vertices), np.concatenate(corners), np.concatenate(layers))

    def snap(self, points: ArrayLike, options: Snap = Snap(), *, min_revision: int = 0) -> Snapped:
        """Finds the surface straight above or below each point. It changes nothing."""
        where = {"layers": options.layers, "mode": options.mode, "max_distance_m": options.max_distance_m}
        given = rows("points", points)

        def ask(part: slice) -> Any:
            return self._ask("Snap", points=given[part], options=where, min_revision=min_revision).results

        results = [result for part in ask_in_parts(len(given), ask) for result in part]
        return Snapped(
            np.array([one.hit for one in results], bool),
            vectors(one.position for one in results),
            vectors(one.normal for one in results),
            *(tuple(getattr(one, name) for one in results) for name in ("layer", "mesh", "object")),
        )

    def trace(
        self, layers: Sequence[str] = (), *, start: ArrayLike | None = None, direction: ArrayLike | None = None,
        spacing_m: float | None = None, max_gap_m: float | None = None, zones: Surfaces = (), kerbs: Surfaces = (),
        runoff: Surfaces = (), expected_revision: int | None = None, progress: ProgressCallback | None = None,
        cancel: threading.Event | None = None,
    ) -> Traced:
        """Lays a track along the road that the meshes have on these layers, in place of the session's."""
        return decode(Traced, self._run(
            "TraceRoad", progress, cancel, layers=layers, start=start, direction=direction, spacing_m=spacing_m,
            max_gap_m=max_gap_m, zones=_surfaces(zones), kerbs=_surfaces(kerbs), runoff=_surfaces(runoff),
            write={"expected_revision": expected_revision}))

    def trace_surfaces(
        self, layers: Sequence[str] = (), *, zones: Surfaces = (), kerbs: Surfaces = (), runoff: Surfaces = (),
        holes: bool = False, expected_revision: int | None = None, progress: ProgressCallback | None = None,
        cancel: threading.Event | None = None,
    ) -> TracedSurfaces:
        """Reads kerbs, run-off, surface zones and holes off the meshes, along the session's track."""
        return decode(TracedSurfaces, self._run(
            "TraceSurfaces", progress, cancel, layers=layers, zones=_surfaces(zones), kerbs=_surfaces(kerbs),
            runoff=_surfaces(runoff), holes=holes, write={"expected_revision": expected_revision}))

    def optimize(
        self, vehicle: str = "gt", line: int = 0, *, margin_m: float | None = None,
        objective: Objective = Objective.TIME, within: Range | None = None, overtaking: bool = False,
        bake_speeds: bool = False, kerb_m: float = 0, around: Iterable[Ref] = (), since: int | str | None = None,
        expected_revision: int | None = None, progress: ProgressCallback | None = None,
        cancel: threading.Event | None = None,
    ) -> Optimized:
        """Finds the best race line, and writes it into the nodes.

        With `around` some interfaces, or `since` a version, it redoes only what those edits affect.
        """
        return decode(Optimized, self._run(
            "OptimizeLine", progress, cancel, vehicle=vehicle, line=line, margin_m=margin_m, objective=objective,
            range=within, overtaking=overtaking, bake_speeds=bake_speeds, kerb_m=kerb_m, around_interface_ids=around,
            since=since, write={"expected_revision": expected_revision}))

    def _run(
        self, rpc: str, progress: ProgressCallback | None, cancel: threading.Event | None, /, **fields: Any
    ) -> Any:
        cancelled = Error("CANCELLED", "WRITE_CANCELLED", "the job was cancelled; nothing was changed")
        if cancel is not None and cancel.is_set():
            raise cancelled
        with self._start(rpc, **fields) as job:
            if cancel is not None:
                threading.Thread(target=job._close_when, args=[cancel], daemon=True).start()
            for message in job:
                if progress is not None:
                    progress(_progress_of(message))
                if cancel is not None and cancel.is_set():
                    break
            if job.result is None and job.cancel() is None:
                raise cancelled
        return job.result
