"""Sessions, files, jobs, history, watching, bodies and casts, through the client's own methods."""

import dataclasses
import enum
import json
import re
import threading
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest

import trackd
from conftest import circle, ctl
from trackd import Body, Collider, JobStage
from trackd._service import convert

ROOT = Path(__file__).parents[3]


def test_every_rpc_has_a_method():
    protos = "".join(path.read_text() for path in (ROOT / "proto/trackd/v1").glob("*.proto"))
    source = "".join(path.read_text() for path in Path(convert.__file__).parent.glob("*.py"))
    used = r'(?:_ask|_start|_pages|_run|send)\(\s*"(\w+)"|(\w+)Request\b'
    assert set(re.findall(r"rpc (\w+)\(", protos)) <= {name for pair in re.findall(used, source) for name in pair}
    edits = convert.message_class("EditTrackRequest").DESCRIPTOR.fields_by_name["edits"].message_type
    unused = [field.name for field in edits.oneofs_by_name["kind"].fields if f'"{field.name}"' not in source]
    assert unused == ["update_node"]  # update_nodes does the same, and creates a node that is missing.


def test_the_enums_have_the_apis_values():
    pool = convert.message_class("DriveRequest").DESCRIPTOR.file.pool
    convert.message_class("WatchRequest")  # It imports all the files.
    theirs = {
        "ZoneKind": "Zone.Kind", "Objective": "OptimizeLineRequest.Objective", "JobStage": "JobProgress.Stage",
        "FindingKind": "Finding.Kind", "RemarkKind": "TraceRoadResponse.Remark.Kind", "CommitKind": "Commit.Kind",
        "HitKind": "Hit.Kind", "TrainEventKind": "TrainEvent.Kind", "AtEnd": "FollowWaypointsRequest.AtEnd",
    }
    enums = {name: found for name in trackd.__all__ if isinstance(found := getattr(trackd, name), enum.EnumMeta)}
    assert len(enums) > 15
    for name, ours in enums.items():
        values = pool.FindEnumTypeByName("trackd.v1." + theirs.get(name, name)).values
        prefix = values[0].name.removesuffix("UNSPECIFIED")
        numbers = {one.name: one.value.bit_length() - 1 if ours is trackd.Output else one.value for one in ours}
        assert numbers == {value.name.removeprefix(prefix): value.number for value in values if value.number}
    assert trackd.ZoneKind(99).name == "UNKNOWN"


def test_sessions_tokens_and_backups(client, tmp_path):
    with pytest.raises(trackd.Error, match="exists"):
        client.create_session()
    assert client.create_session(exist_ok=True).revision == 1
    assert abs((datetime.now(timezone.utc) - client.copy_session("copy").create_time).total_seconds()) < 600
    with trackd.Client("copy") as copy:
        assert copy.info().interface_count == sum(len(path.ids) for path in client.track().paths)
        assert [one.name for one in client.sessions()] == ["copy", "s"]
        copy.delete_session()
    assert [one.name for one in client.sessions()] == ["s"]
    _, secret = client.create_token("root", trackd.Role.ADMIN)
    with trackd.Client("s", token=secret) as root:
        bot, _ = root.create_token("bot", trackd.Role.BOT, ["s"])
        root.confirm_token(bot.id)
        assert bot in root.tokens() and bot.sessions == ("s",)
        root.revoke_token(bot.id)
        assert root.caller() == trackd.Caller("root", trackd.Role.ADMIN, (), True) and len(root.tokens()) == 1
        root.backup(tmp_path / "backup")
    saved = (tmp_path / "backup").read_bytes()
    with pytest.raises(trackd.Error, match="needs a token"):
        client.backup(tmp_path / "backup")
    assert (tmp_path / "backup").read_bytes() == saved != b"" and not list(tmp_path.glob(".trackd*"))
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0


def test_files_go_out_and_in_with_those_that_belong_to_them(client, tmp_path):
    assert client.export_track().data == ctl("export", "s", "-")
    for name, side in [("quads.xml", "graph.xml"), ("monza.ai", "monza.pit_lane.ai")]:
        (folder := tmp_path / name.replace(".", "_")).mkdir()
        client.export_track(folder / name)
        assert {path.name for path in folder.iterdir()} == {name, side}
        with trackd.Client("back") as back:
            assert back.import_track(folder / name).path_count == 2
            assert back.import_track(folder / name, side_files=[]).path_count == 1
    assert client.import_track(tmp_path / "railway.tmx").format == "tiled"

    rows = "".join(f"{x},{z},5,5\n" for x, _, z in circle(30_000, 20_000)).encode()
    assert len(rows) > 1 << 20  # So it is uploaded.
    imported = client.import_track(("ring.csv", rows), closed=True)
    assert (imported.interface_count, imported.closed) == (30_000, True)
    with pytest.raises(trackd.Error) as refused:
        client.import_track(("ring.csv", rows + b"oops\n"))
    assert (refused.value.reason, client.info().revision) == ("BAD_FILE", imported.revision)


def test_a_model_brings_only_the_files_of_its_own_folder(tmp_path):
    from trackd._service.local_files import read_with_side_files

    (tmp_path / "model/maps").mkdir(parents=True)
    for name in ("outside.bin", "model/maps/a b.bin", "model/a.mtl"):
        (tmp_path / name).write_text(name)
    uris = ["maps/a%20b.bin", "../outside.bin", str(tmp_path / "outside.bin"), "missing.bin", "data:,"]
    contents = {
        "a.gltf": json.dumps({"buffers": [{"uri": uri} for uri in uris]}),
        "a.obj": "mtllib a.mtl\r\nmtllib ..\\outside.bin\n",
        "a.tmx": '<map><tileset source="../outside.bin"/></map>',
        "b.gltf": "[",
    }
    sent = {}
    for name, content in contents.items():
        (tmp_path / "model" / name).write_text(content)
        sent[name] = [other for other, _ in read_with_side_files(tmp_path / "model" / name, None)][1:]
    assert sent == {"a.gltf": ["maps/a b.bin"], "a.obj": ["a.mtl"], "a.tmx": [], "b.gltf": []}


def test_a_mesh_is_traced_and_optimised_with_progress(server, tmp_path):
    seen = []
    with trackd.Client("traced") as client:
        added = client.add_mesh(tmp_path / "sample.obj", {"road": "road_*"}, progress=seen.append)
        traced = client.trace("road")
        optimized = client.optimize(progress=seen.append, objective=trackd.Objective.CURVATURE)
        assert client.trace_surfaces(["road"], holes=True).revision == 4
        objects, triangles = client.mesh_objects("sample.obj"), client.triangles("sample.obj")
        road = client.info().settings.layer_names.index("road")
        client.set_mesh_layers("sample.obj", {"all": ["*"]})
        assert client.meshes()[0].layers == (trackd.LayerRule("all", "*"),)
        client.delete_mesh("sample.obj")
        assert client.meshes() == []
    assert traced.closed and 0 < optimized.lap_time_s < optimized.lap_time_before_s
    assert [one for one in seen if one.stage == JobStage.DONE] == [trackd.Progress(JobStage.DONE, 1)] * 2
    assert JobStage.WAITING in [one.stage for one in seen]
    assert len(triangles.corners) == added.mesh.triangle_count
    assert (triangles.layers == road).sum() == sum(one.triangle_count for one in objects if one.layer == "road")
    used = triangles.vertices[triangles.corners].reshape(-1, 3)
    np.testing.assert_allclose([used.min(0), used.max(0)], added.mesh.bounds, atol=1e-3)


def test_a_job_is_cancelled_by_an_event_or_by_an_exception(client):
    client.import_track(("ring.csv", "".join(f"{x},{z},5,5\n" for x, _, z in circle(20_000, 16_000)).encode()))
    by_callback, by_timer = threading.Event(), threading.Event()
    for options in ({"cancel": by_callback, "progress": lambda _: by_callback.set()}, {"cancel": by_timer}):
        timer = threading.Timer(0.05, options["cancel"].set)
        timer.start()
        with pytest.raises(trackd.Error, match="nothing was changed") as raised:
            client.optimize(overtaking=True, **options)
        assert raised.value.reason == "WRITE_CANCELLED"
    with pytest.raises(ZeroDivisionError):
        client.optimize(overtaking=True, progress=lambda _: 1 / 0)
    assert client.info().revision == 2


def test_history(ring):
    ring.create_checkpoint("plain")
    for width_m in (11, 12):
        with ring.batch(gesture="drag") as batch:
            batch.set_interface(3, width_m=width_m)
    difference = ring.diff("plain")
    assert [[one.width_m for one in side.interfaces] for side in (difference.change, difference.inverse)] == [[12], [10]]
    assert (ring.undo().revision, ring.interface(3).width_m) == (4, 10)
    assert (ring.redo().skipped, ring.interface(3).width_m) == ((), 12)
    assert (ring.restore("plain").revision, ring.interface(3).width_m, ring.track(2).main.width_m[2]) == (6, 10, 11)
    assert [commit.kind.name for commit in ring.commits(limit=4)] == ["RESTORE", "REDO", "UNDO", "EDIT"]
    assert [(one.name, one.revision) for one in ring.checkpoints()] == [("plain", 1)]
    ring.delete_checkpoint("plain")
    ring.trim_history(1)
    assert (ring.checkpoints(), len(ring.commits())) == ([], 1)


def test_a_watch_gives_each_commit_once_across_a_restart(ring, server):
    with ring.watch() as updates, ring.watch(after=1, presence=True) as with_presence:
        ring.set_node(7, max_speed_mps=10)
        snapshot, first = next(updates), next(updates)
        ring.update_presence("window", cursor=[1, 2, 3], current_interface=7)
        here = next(update.present for update in with_presence if update.present)
        assert [(one.id, one.cursor.tolist()) for one in (*here, *ring.presences())] == [("window", [1, 2, 3])] * 2
        server.restart()
        with trackd.Client("ring") as other:
            other.delete_interface(8)
        second = next(updates)
        threading.Timer(0.05, updates.close).start()
        assert list(updates) == []
    assert (snapshot.is_snapshot, snapshot.revision, len(snapshot.change.interfaces)) == (True, 1, 24)
    assert [(one.id, one.nodes[0].max_speed_mps) for one in first.change.interfaces] == [(7, 10)]
    assert (second.is_snapshot, second.commit.revision, second.change.deleted_interface_ids) == (False, 3, (8,))
    with ring.watch(after=3) as updates, pytest.raises(trackd.Error, match="deleted"):
        ring.delete_session()
        next(updates)


def test_bodies_and_casts(ring):
    ball = Body(5, [Collider(sphere_radius_m=1)], [0, 1, 20], obstacle=True)
    crate = Body(6, (Collider(box_size_m=np.full(3, 2.0), position=[0, 0, 1], shield=True),), [0, 1, 30], layer=3)
    assert ring.update_bodies([ball, crate]) == 2
    listed = ring.bodies()
    assert [live.body.colliders for live in listed] == [tuple(ball.colliders), crate.colliders]
    assert (listed[0].body.position.tolist(), listed[0].hindrance) == ([0, 1, 20], None)
    eye, ahead = [0, 1, 0], [0, 0, 1]
    [everything] = ring.cast(eye, ahead, all=True)
    assert [(hit.kind.name, hit.body_id, round(hit.distance_m)) for hit in everything.hits] == [
        ("BODY", 5, 19), ("BODY", 6, 30), ("WALL", 0, 45), ("WALL", 0, 55)]
    swept, upward, bad = ring.cast(eye, [ahead, [0, 1, 0], [0, 0, 0]], 100, trackd.Sphere(0.5))
    assert (swept.hits[0].distance_m, upward.hits, bad.error_reason) == (pytest.approx(18.5), (), "INVALID_VALUE")
    assert ring.cast(eye, ahead, filter=trackd.CastFilter(layer_mask=1 << 3))[0].hits[0].shield
    assert ring.cast(eye, aim_at_ids=5)[0].hits[0].body_id == 5
    ring.update_bodies([dataclasses.replace(listed[1].body, position=[0, 1, 10])], remove_ids=[5])
    ranges = ring.scan(np.tile(eye, (500, 1)), ahead, 1081)  # More beams than one request may have.
    assert ranges.shape == (500, 1081) and ranges[:, 540] == pytest.approx(10)


def test_one_cars_speed_and_followers_of_waypoints(ring):
    now = ring.speed([52, 0, 0], forward=[0, 0, -1], preview_m=30, preview_count=4)
    assert (now.lateral_m, now.steering.turn) == (pytest.approx(-2, abs=0.05), trackd.Turn.RIGHT)
    assert (now.preview.points.shape, now.preview.reach_m) == ((4, 3), 30)
    assert ring.speed([52, 0, 0], hint=now.hint).steering is None
    state, arrivals = {"positions": circle()[:2]}, 0
    for _ in range(20):
        moved = ring.follow_waypoints(**state, speeds_mps=[10, 0], tick_s=0.5, arrival_radius_m=1, turn_rate_rad_per_s=3)
        state = {name: getattr(moved, name) for name in ("positions", "forwards", "waypoint_ids")}
        arrivals += moved.arrivals[0]
    assert arrivals == pytest.approx(100 / 13, abs=1.5) and moved.positions[1] == pytest.approx(circle()[1])
