"""Vehicles with tables, zones, edges and the weather, as a Python program sets and reads them."""

import json

import numpy as np
import pytest

from conftest import ctl
from trackd import Cars, Client, Driver, Output
from trackd.v1 import plan_service_pb2 as plan
from trackd.v1 import track_service_pb2 as track
from trackd.v1.edit_pb2 import Edit


def interfaces_of(client):
    return client.call(track.GetTrackRequest(), track.GetTrackResponse).paths[0].interfaces


def test_a_vehicle_is_stored_with_just_the_tables_that_it_has(client):
    vehicle = client.vehicles()["gt"]
    vehicle.tyre_curve.MergeFrom(type(vehicle.tyre_curve)(speed_mps=[0, 70], braking_mps2=[3, 3], lateral_mps2=[3, 3]))
    client.put_vehicle("mine", vehicle)
    assert client.vehicles()["mine"].tyre_curve == vehicle.tyre_curve
    cars = Cars(client.grid(1).positions.repeat(2, 0), drivers=[Driver(), Driver("mine")], driver_indexes=[0, 1])
    plain_mps, tabled_mps = client.query(cars).target_speed_mps
    assert tabled_mps < 0.7 * plain_mps
    client.put_vehicle("mine", client.vehicles()["gt"])
    assert client.query(cars).target_speed_mps.tolist() == [plain_mps] * 2


def test_zones_kerbs_and_the_weather_reach_a_cars_surface(client):
    first, middle, last = interfaces_of(client)[40:43]
    zone = {"first_interface": {"id": first.id}, "last_interface": {"id": last.id}, "grip": 0.6}
    kerb = {"interface": {"id": middle.id}, "fields": {"left_edge": {"kerb_m": 1.5}}}
    zone_id = client.edit(Edit(create_zone={"fields": zone}), Edit(update_interface=kerb)).results[0].zone_id
    revision = client.set_weather(0.5).revision
    positions = [[middle.position.x, middle.position.y, middle.position.z], client.grid(1).positions[0]]
    answers = client.query(Cars(positions, Output.SURFACE), revision)
    assert answers.grip == pytest.approx([0.6 * 0.5, 0.5])
    assert answers.zone_ids.tolist() == [zone_id, 0]
    assert np.linalg.norm(answers.normals, axis=1) == pytest.approx(1)
    assert answers.load_mps2 == pytest.approx(9.81, rel=0.2)
    at = "--at=" + ",".join(map(str, positions[0]))
    assert json.loads(ctl("--json", "speed", "s", at))["surface"]["grip"] == answers.grip[0]
    assert b"grip 0.3, load" in ctl("speed", "s", at) and b"in zone %d" % zone_id in ctl("speed", "s", at)
    whole = client.call(track.GetTrackRequest(), track.GetTrackResponse)
    assert (whole.weather_grip, [one.id for one in whole.zones]) == (0.5, [zone_id])
    assert whole.paths[0].interfaces[41].left_edge.kerb_m == 1.5


def test_kerbs_are_traced_from_a_mesh_and_a_line_uses_them(server, tmp_path):
    # A ring road from 45 to 55 m, with 2 m of kerb inside it.
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    np.savetxt(tmp_path / "ring.csv", np.c_[50 * np.cos(angles), 50 * np.sin(angles), np.full((60, 2), 5)], delimiter=",")
    lines = [f"v {radius * np.cos(a)} 0 {radius * np.sin(a)}" for radius in (43, 45, 55) for a in angles]
    for name, inner in (("kerb", 1), ("road", 61)):
        lines.append("o " + name)
        lines += [f"f {inner + i} {inner + (i + 1) % 60} {inner + 60 + (i + 1) % 60} {inner + 60 + i}" for i in range(60)]
    (tmp_path / "ring.obj").write_text("\n".join(lines) + "\n")
    ctl("import", "ring", tmp_path / "ring.csv")
    ctl("mesh", "add", "ring", tmp_path / "ring.obj", "--layer", "road=road", "--layer", "kerb=kerb")
    with Client("ring") as client:
        traced = client.call(plan.TraceSurfacesRequest(kerbs=[{"name": "kerb", "grip": 1}]), plan.TraceSurfacesResponse)
        assert traced.kerb_length_m == pytest.approx(2 * np.pi * 45, rel=0.15)
        laps_s = [client.call(plan.OptimizeLineRequest(margin_m=1, **options), plan.OptimizeLineResponse).lap_time_s
                  for options in ({}, {"kerb_m": 1.5}, {"kerb_m": 1.5, "around_interface_ids": [5]})]
    # A lap of a circle takes sqrt(radius) times a constant, and the radius falls from 46 to 44.5 m.
    assert laps_s[1] / laps_s[0] == pytest.approx(np.sqrt(44.5 / 46), abs=0.004)
    assert laps_s[2] == pytest.approx(laps_s[1], rel=1e-3)
