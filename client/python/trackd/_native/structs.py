"""The structs of client/c/trackd.h, under its names without their prefix. A test compares the two."""

import ctypes
from ctypes import c_bool, c_char, c_char_p, c_double, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

ALL: dict[str, Any] = {}


def _struct(name: str, /, *groups: tuple[str, Any], grows: bool = True) -> Any:
    """Each group has the names of some fields in a row, and their type."""
    fields = [(field, kind) for names, kind in groups for field in names.split()]
    ALL[name] = type(name, (ctypes.Structure,), {"_fields_": [("struct_size", c_size_t)] * grows + fields})
    return ALL[name]


def new(struct: Any, /, **fields: Any) -> Any:
    """One that can grow, with its size set."""
    return struct(ctypes.sizeof(struct), **fields)


def room(struct: Any, count: int) -> Any:
    """An array of those, for the library to fill."""
    array = (struct * count)()
    if count > 0:
        array[0].struct_size = ctypes.sizeof(struct)
    return array


_NAME = c_char * 136
_POINT = c_double * 3  # It lies in memory as trackd_vec3 does.

span = _struct("bytes", ("data", c_void_p), ("count", c_size_t), grows=False)  # And every other array.
pose = _struct("pose", ("position", _POINT), ("rotation", c_double * 4), grows=False)
optional = _struct("optional", ("value", c_double), ("has_value", c_bool), grows=False)

track_info = _struct(
    "track_info", ("revision session_revision", c_uint64), ("pose", pose),
    ("weather_grip length_m units_per_m", c_double), ("closed has_ground connected", c_bool))
VEHICLE_NUMBERS = (
    "top_speed_mps lateral_grip_mps2 braking_mps2 drive_mps2 power_w_per_kg drag_per_m length_m width_m wheelbase_m "
    "skill downforce_per_m load_sensitivity driven_share max_steer_rad")
vehicle = _struct(
    "vehicle", ("name", _NAME), (VEHICLE_NUMBERS, c_double), ("delay_s", c_double), ("preset has_tables", c_bool))
interface = _struct(
    "interface", ("id path_id", c_uint64), ("pose", pose), ("left_wall right_wall", _POINT),
    ("width_m station_m", c_double))
zone = _struct(
    "zone", ("id", c_uint64), ("name", _NAME), ("kind", c_int32), ("first_interface_id last_interface_id", c_uint64),
    ("from_t to_t grip", c_double))

route = _struct("route", ("branch_ids", span), ("reversed", c_bool), grows=False)
adaptive_pace = _struct(
    "adaptive_pace", ("enabled", c_bool), ("car_id", c_uint64), ("lead_s least_pace most_pace", c_double), grows=False)
driver_style = _struct(
    "driver_style", ("aggression consistency", optional), ("mistakes_per_lap", c_double), ("seed", c_uint64),
    ("target_lap_s", c_double), ("adapts", adaptive_pace), grows=False)
driver = _struct(
    "driver", ("vehicle", c_char_p), ("line", c_uint32), ("route", route), ("skill", c_double), ("style", driver_style))
route_options = _struct("route_options", ("seed", c_uint64), ("reversed", c_bool), ("branch_chance", optional))

ground = _struct("ground", ("layers", c_char_p), ("tolerance_m", c_double), ("ignore_meshes", c_bool), grows=False)
spot = _struct(
    "spot", ("pose", pose), ("forward up", _POINT), ("path_id", c_uint64), ("station_m", c_double),
    ("hint", c_uint64), ("on_mesh", c_bool))
grid_options = _struct(
    "grid_options", ("vehicle", c_char_p), ("reversed", c_bool), ("columns", c_uint32), ("gap_m", optional),
    ("ground", ground))
respawn_options = _struct(
    "respawn_options", ("position", _POINT), ("hint", c_uint64), ("driver", c_void_p), ("run_up_m", c_double),
    ("ground", ground))
place = _struct("place", ("path_id", c_uint64), ("station_m lateral_m", c_double), grows=False)
poses_options = _struct("poses_options", ("reversed", c_bool), ("ground", ground))

collider = _struct(
    "collider", ("sphere_radius_m", c_double), ("box_size_m", _POINT), ("pose", pose), ("shield", c_bool))
body_kind = _struct(
    "body_kind", ("behaviour", c_int32), ("layer", c_uint32), ("colliders", span), ("passes waits_for_room", c_bool),
    ("passing_lines", span), ("reaction_s", optional), ("trailers", c_uint32), ("trailer_gap_m", optional))
body = _struct(
    "body", ("id", c_uint64), ("layer", c_uint32), ("pose", pose), ("colliders", span), ("obstacle", c_bool),
    ("velocity_mps", _POINT))

pit_call = _struct("pit_call", ("car_id box_zone_id", c_uint64), ("wait_s", optional))
car_error = _struct(
    "car_error", ("index", c_uint32), ("code", c_int32), ("reason", c_char * 32), ("message", c_char * 256))
car_bodies = _struct("car_bodies", ("kinds kind_indexes speeds_mps", span), grows=False)
preview_options = _struct("preview_options", ("length_m", c_double), ("count", c_uint32), grows=False)
batch = _struct(
    "batch", ("positions ids", span), ("outputs", c_uint32), ("time_s", c_double),
    ("drivers driver_indexes forwards velocities yaw_rates_rps wheel_speeds_mps ups", span), ("no_learning", c_bool),
    ("look_ahead_m targets", span), ("straight_within_rad", optional), ("preview", preview_options),
    ("hints states", span), ("bodies", car_bodies), ("pit_calls", span), ("frame", c_char_p))
preview = _struct(
    "preview", ("reach_m station_m points left_walls right_walls target_speed_mps curvature_per_m", span), grows=False)
answers = _struct(
    "answers", ("error_count", c_size_t),
    ("""errors station_m target_speed_mps path_ids lateral_m height_m on_track t left_wall_m right_wall_m directions
     curvature_per_m nearest_interface_ids distance_m inside_radius node_max_speed_mps aim_points aim_at_end turns
     behind steer_rad steer_curvature_per_m""", span),
    ("preview", preview),
    ("""progress_m laps this_lap_s last_lap_s best_lap_s places wrong_way hints states line_offset_m traffic_speed_mps
     yields_to_ids hindrances lanes trailer_positions trailer_forwards normals load_mps2 grip zone_ids
     acceleration_mps2 wheel_angle_rad throttle brake reverse drive_modes learned race_places gap_s interval_s sectors
     last_sector_s lap_valid last_lap_valid flags pit_states pit_stops pace manoeuvres rival_ids""", span))

drive_options = _struct("drive_options", ("threads max_cars", c_uint32))
standing = _struct(
    "standing", ("car_id", c_uint64), ("place laps", c_uint32),
    ("progress_m gap_s interval_s last_lap_s best_lap_s", c_double), ("invalid_laps pit_stops", c_uint32),
    ("flag pit_state", c_int32))
sector_time = _struct("sector_time", ("last_s best_s", c_double), grows=False)

sim_options = _struct(
    "sim_options", ("cars", span), ("players environments threads", c_uint32), ("step_s", c_double),
    ("delay_s practice_s", optional), ("beams", c_uint32), ("arc_rad range_m", c_double))
sim_start = _struct("sim_start", ("place", place), ("heading_rad speed_mps", c_double))
sim_controls = _struct(
    "sim_controls", ("wheel_angle_rad throttle brake", c_double), ("reverse", c_bool), grows=False)
sim_car = _struct(
    "sim_car", ("position forward velocity_mps", _POINT),
    ("""ahead_mps aside_mps yaw_rate_rps wheel_angle_rad station_m lateral_m heading_rad target_speed_mps progress_m
     best_lap_s""", c_double),
    ("place", c_uint32), ("touched left_road", c_bool), ("advice", sim_controls))
