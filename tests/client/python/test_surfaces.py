"""Vehicles with tables, zones, edges and the weather, as a Python program sets and reads them."""

import json

import numpy as np
import pytest

from conftest import ctl
from trackd import Cars, Driver, Output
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
    revision = client.set_weather(0.5)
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
