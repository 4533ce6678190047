"""Editing a track and reading it back, with no message of the API in sight."""

import math

import numpy as np
import pytest

import trackd
from conftest import circle
from trackd import Cars, Edge, Output, Range, Snap, ZoneKind

HILL = ("hill.obj", b"v -100 0 -100\nv -100 0 100\nv 100 20 100\nv 100 20 -100\nf 1 2 3 4\n")  # y = 10 + x / 10.


def test_a_path_is_laid_from_arrays_and_read_back_as_arrays(client):
    widths = np.linspace(8, 12, 24)
    with trackd.Client("laid") as fresh:
        fresh.create_session()
        with pytest.raises(LookupError, match="empty"):
            fresh.track().main
        laid = fresh.add_path(circle(), widths, closed=True, name="loop")
        path = fresh.track().main
        seventh = fresh.interface(laid.interfaces[6])
    assert (laid.revision, path.id, path.name, path.closed) == (1, laid.id, "loop", True)
    assert path.ids.tolist() == [one.id for one in laid.interfaces]
    np.testing.assert_array_equal(path.positions, circle())
    np.testing.assert_array_equal(path.width_m, widths)
    np.testing.assert_allclose(np.linalg.norm(path.left_walls, axis=1), 50 + widths / 2)
    np.testing.assert_allclose(path.forwards[6], [0, 0, -1], atol=1e-12)
    assert path.length_m == pytest.approx(24 * 100 * math.sin(math.pi / 24))
    assert path.t.shape == (24, 5) and path.t.mask.all() and path.kerb_grip.mask.all()
    np.testing.assert_array_equal(seventh.right_wall, path.right_walls[6])
    assert (seventh.previous_id, seventh.next_id, seventh.radius_m, seventh.left_edge) == (6, 8, None, None)


@pytest.mark.parametrize("no_limit", [None, np.ma.masked, math.inf])
def test_no_limit_is_masked_and_may_be_given_in_three_ways(ring, no_limit):
    at = circle()[6:8]
    ring.set_node(Range(), t=0.25)
    ring.set_node(7, max_speed_mps=np.float32(10))
    ring.set_node(7, pinned=True)
    ring.set_path(speed_limit_mps=20)
    answers = ring.query(Cars(at, Output.NEAREST))
    assert answers.max_speed_mps.tolist() == [10, None]
    assert answers.max_speed_mps.filled().tolist() == [10, math.inf]
    assert np.isinf(answers.node_max_speed_mps).tolist() == [False, True] and answers.node_max_speed_mps[1] == math.inf
    assert ring.node(7).max_speed_mps == ring.speed(at[0]).max_speed_mps == ring.speed(at[0]).target_speed_mps == 10
    path = ring.track().main
    assert (path.speed_limit_mps, path.max_speed_mps.count(), path.max_speed_mps[6, 0]) == (20, 1, 10)

    ring.set_node(7, max_speed_mps=no_limit)
    ring.set_path(speed_limit_mps=no_limit)
    node, path = ring.node(7), ring.track().main
    assert (node.t, node.pinned) == (0.25, True)
    for limit in (node.max_speed_mps, ring.speed(at[0]).max_speed_mps, path.speed_limit_mps, path.max_speed_mps[6, 0]):
        assert limit is np.ma.masked
    assert ring.speed(at[0]).target_speed_mps > 20


def test_a_line_is_written_from_the_columns_that_a_path_gives(ring):
    ids = ring.track().main.ids
    speeds = np.ma.masked_greater(np.arange(24.0), 9)
    assert {edit.revision for edit in ring.set_line(ids, t=np.linspace(0.1, 0.9, 24), max_speed_mps=speeds)} == {2}
    path = ring.track().main
    assert path.max_speed_mps[:, 0].tolist() == speeds.tolist()  # A limit of zero is a limit.
    ring.set_line(ids, 2, t=path.t[:, 0], max_speed_mps=path.max_speed_mps[:, 0] + 1)
    ring.set_line(ids[:3], 2, t=np.ma.array([0.5, 0, 0], mask=[0, 1, 1]), max_speed_mps=[None, 7, np.ma.masked])
    copied = ring.track().main
    assert copied.t[:, 2].tolist() == [0.5] + path.t[1:, 0].tolist()
    assert copied.max_speed_mps[:5, 2].tolist() == [None, 7, None, 4, 5]
    np.testing.assert_allclose(copied.node_positions[0, 2], [0, 0, 50], atol=1e-12)
    assert copied.t[:, 1].mask.all()
    with pytest.raises(ValueError, match=r"t has the shape \(3,\); it must be \(24,\)"):
        ring.set_line(ids, t=[0.5] * 3)


def test_a_batch_is_one_revision_or_none(ring):
    with ring.batch() as batch:
        middle = batch.add_interface(after=3, width_m=14, attributes={"kind": "wide"})
        node = batch.add_node(middle, t=0.3)
        zone = batch.add_zone(middle, 5, ZoneKind.SECTOR, name="second")
        pit = batch.add_branch(10, 14, name="pit", speed_limit_mps=15)
        batch.set_path(pit, ai_avoid=True)
        with pytest.raises(ValueError, match="until its batch has been committed"):
            middle.id
    track = ring.track()
    assert (batch.revision, track.revision, node.line, track.main.ids[3]) == (2, 2, 0, middle.id)
    assert track.main.attributes[3] == {"kind": "wide"}
    assert track.zones == (trackd.Zone(zone.id, "second", ZoneKind.SECTOR, middle.id, 5, 0, 1, 1, ""),)
    assert [(one.id, one.ai_avoid, len(one.ids)) for one in track.paths[1:]] == [(pit.id, True, pit.interface_count)]

    with pytest.raises(trackd.Error) as refused, ring.batch() as batch:
        batch.delete_zone(zone)
        batch.set_node(999, t=0.5)
    with pytest.raises(KeyError), ring.batch() as batch:
        batch.delete_zone(zone)
        raise KeyError
    with pytest.raises(trackd.Error) as stale, ring.batch(expected_revision=1) as batch:
        batch.delete_zone(zone)
    with pytest.raises(ValueError, match="only inside"):
        ring.batch().delete_zone(zone)
    with ring.batch() as batch:
        pass
    assert (refused.value.reason, stale.value.reason) == ("UNKNOWN_INTERFACE", "CONFLICT")
    assert (batch.revision, ring.info().revision) == (None, 2)


def test_what_is_left_out_stays_and_none_clears(ring):
    ring.set_interface(2, radius_m=3, left_edge=Edge(1.5, 4, kerb_grip=0.8), attributes={"a": "1", "b.c": "2"})
    ring.set_interface(2, width_m=12, attributes={"a": None})
    kept = ring.interface(2)
    assert (kept.radius_m, kept.left_edge, kept.attributes) == (3, Edge(1.5, 4, 0.8, 0.5), {"b.c": "2"})
    assert ring.track().main.runoff_m[1].tolist() == [4, 0]
    ring.set_interface(2, radius_m=None, left_edge=None)
    cleared = ring.interface(2)
    assert (cleared.radius_m, cleared.left_edge, cleared.width_m) == (None, None, 12)
    ring.set_interfaces(Range(23, 2), hidden=True, right_edge=Edge(kerb_m=1))
    assert np.flatnonzero(ring.track().main.hidden).tolist() == [0, 1, 22, 23]
    for wrong, message in [({"position": [1, 2]}, "position: it has the shape"), ({"width_m": "9"}, "is no number")]:
        with pytest.raises((TypeError, ValueError), match=message):
            ring.set_interface(2, **wrong)


def test_snapping(ring):
    ring.add_mesh(HILL, frame="unity")
    landed = ring.snap([[50, 0, 0], [500, 7, 0]])
    assert landed.hit.tolist() == [True, False] and landed.meshes == ("hill.obj", "")
    np.testing.assert_allclose(landed.positions, [[50, 15, 0], [500, 7, 0]], atol=1e-4)
    assert ring.snap(np.zeros((20_000, 3))).hit.sum() == 20_000  # More than one request may have.
    assert ring.snap_interfaces(7).snapped_count == 1
    assert ring.snap_interfaces(snap=Snap(max_distance_m=5.1)).missed_count == 22  # All but the lowest, and 7.
    ring.snap_interfaces(snap=Snap(walls=True))
    walls = ring.track().main.left_walls
    np.testing.assert_allclose(walls[:, 1], 10 + walls[:, 0] / 10, atol=1e-3)
    ring.set_interface(1, position=[0, 90, 50], snap=False)
    ring.move_interfaces([2, 3], [[10, 90, 50], [20, 90, 50]], 7)
    assert ring.track().main.positions[:3, 1] == pytest.approx([90, 11, 12], abs=1e-3)


def test_edits_of_the_whole_track(ring):
    ring.transform(scale=2, translation=[1, 0, 0], keep_widths=True)
    assert ring.interface(1).position == pytest.approx([1, 0, 100])
    assert ring.resample(5).interface_count == pytest.approx(2 * math.pi * 100 / 5, abs=2)
    ring.smooth(20)
    assert ring.simplify(1).interface_count < 50
    ring.reverse()
    ring.align()
    assert ring.speed([1, 0, 100]).direction[0] < -0.9
    ids = ring.track().main.ids
    ring.move_start_line(ids[5])
    ring.delete_interface(ids[6])
    assert ring.track().main.ids[:2].tolist() == [ids[5], ids[7]]
    spur = ring.add_branch(ids[7], left=True)
    ring.rejoin_path(spur)
    assert ring.track().paths[1].rejoin_interface_id in ids
    with ring.batch() as batch:
        batch.delete_path(spur)
        batch.set_pose([0, 5, 0])
        batch.set_settings(spacing_m=3, wall_colour=[1, 0, 0, 1])
        batch.set_weather(0.5)
    track = ring.track()
    assert (len(track.paths), track.settings.spacing_m, track.weather_grip) == (1, 3, 0.5)
    assert track.pose.position.tolist() == [0, 5, 0] and track.settings.wall_colour.tolist() == [1, 0, 0, 1]


def test_zones_nodes_and_vehicles_change_what_a_car_is_told(ring):
    at, grip = circle()[6], ring.vehicles()["kart"].lateral_grip_mps2
    wet = ring.add_zone(1, 1, grip=0.5)
    ring.set_zone(wet, grip=0.25)
    assert (ring.speed(at).surface.zone_id, ring.speed(at).surface.grip) == (wet.id, 0.25)
    ring.delete_zone(wet)
    ring.set_vehicle("mine", "kart", lateral_grip_mps2=4)
    mine = trackd.Driver("mine")
    assert ring.speed(at, mine).target_speed_mps == pytest.approx(math.sqrt(4 * 50), rel=0.02)
    ring.set_vehicle("mine", tyre_curve=trackd.TyreCurve([0, 50], np.full(2, 2), [2, 2]))
    assert ring.speed(at, mine).target_speed_mps == pytest.approx(math.sqrt(2 * 50), rel=0.02)
    ring.set_vehicle("mine", tyre_curve=None, lateral_grip_mps2=grip)
    assert ring.speed(at, mine).target_speed_mps == ring.speed(at, trackd.Driver("kart")).target_speed_mps
    with pytest.raises(TypeError, match="no number grip"):
        ring.set_vehicle("mine", grip=3)
    ring.delete_vehicle("mine")
    ring.set_node(Range(), t=0.1)
    ring.delete_node(7)
    assert "mine" not in ring.vehicles() and ring.track().main.t.count() == 23


def test_validation_and_laps(ring):
    [lap] = ring.laps()
    assert lap.time_s == pytest.approx(2 * math.pi * 50 / math.sqrt(12 * 50), rel=0.02)
    assert lap.points.shape == (len(lap.speed_mps), 3) and lap.interface_ids[0] == 1
    assert ring.validate().ok
    ring.set_interface(7, width_m=1)
    ring.set_node(9, max_speed_mps=0)
    found = ring.validate()
    assert not found.ok
    assert (trackd.FindingKind.TOO_NARROW, 7) in [(one.kind, one.interface_id) for one in found.findings]
    assert ring.laps()[0].time_s is None
