/* libtrackd: trackd's tick inside a game, with no server. It is C99, and C++ can include it.
 *
 * Load a track that `trackctl export --format ship` wrote, open a drive on it, and call
 * trackd_drive_tick() once for each step of your physics. docs/c.md has a whole program. The fields
 * have the names, ranges and meanings of the gRPC API's, which docs/api-reference.md gives in full.
 *
 * Errors    A function that can fail returns a trackd_code, and trackd_last_error() then says why.
 *           A handle still works after an error. Nothing throws or aborts.
 * Memory    Every array is the caller's, and the library keeps no pointer to one. A tick with the
 *           same cars and columns as the last allocates nothing.
 * Structs   Start each from zero, which means the default in every field. One that begins with
 *           `struct_size` may grow in a later release: set that to its sizeof. In an array, set the
 *           first element's, whether the library reads the array or fills it.
 * Lists     A function that ends in (array, capacity, count) fills up to `capacity` elements, and
 *           sets `*count` to how many there are in all. With a capacity of 0, the array may be
 * NULL. Frames    Positions, directions, rotations and signs are in the track's frame:
 * docs/frames.md. Threads   A track may be used by any threads at once, and a drive by one at a
 * time. The library starts no thread unless it is asked to. Text      Strings are UTF-8, and end in
 * a zero byte. NULL is the same as an empty one.
 */
#ifndef TRACKD_H_
#define TRACKD_H_

/* NOLINTBEGIN: this is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(TRACKD_EXPORTS) && defined(_WIN32)
#define TRACKD_API __declspec(dllexport)
#elif defined(TRACKD_EXPORTS)
#define TRACKD_API __attribute__((visibility("default")))
#else
#define TRACKD_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---------------------------------------------------------------------------------- */

/* All but the last have the numbers of gRPC's status codes. */
typedef int32_t trackd_code;
enum {
  TRACKD_OK = 0,
  TRACKD_INVALID_ARGUMENT = 3,    /* A null pointer, a wrong length, a bad value or a bad file. */
  TRACKD_DEADLINE_EXCEEDED = 4,   /* The server did not answer in time. */
  TRACKD_NOT_FOUND = 5,           /* An unknown vehicle, path, zone, layer, body or session. */
  TRACKD_ALREADY_EXISTS = 6,      /* A car and an obstacle have the same id. */
  TRACKD_PERMISSION_DENIED = 7,   /* The server refused the token. */
  TRACKD_RESOURCE_EXHAUSTED = 8,  /* Over a limit, or out of memory. */
  TRACKD_FAILED_PRECONDITION = 9, /* Such as no room for a grid. */
  TRACKD_UNIMPLEMENTED = 12,      /* It needs a newer library, or the one with the live link. */
  TRACKD_INTERNAL = 13,           /* A fault of the library's. */
  TRACKD_UNAVAILABLE = 14,        /* The server cannot be reached. */
  TRACKD_UNAUTHENTICATED = 16,    /* The server needs a token. */
  TRACKD_CAR_ERRORS = 100         /* The tick ran, but some cars have errors of their own. */
};

/* About this thread's last call that did not return TRACKD_OK: a message for people, and a reason
 * for programs, such as "UNKNOWN_VEHICLE". Never NULL. They last until its next such call. */
TRACKD_API const char* trackd_last_error(void);
TRACKD_API const char* trackd_last_reason(void);

/* The library's release, such as "0.1.0". */
TRACKD_API const char* trackd_version(void);

/* ---- Values ---------------------------------------------------------------------------------- */

typedef struct trackd_vec3 {
  double x, y, z;
} trackd_vec3;

/* All zero means no rotation. */
typedef struct trackd_quat {
  double x, y, z, w;
} trackd_quat;

typedef struct trackd_pose {
  trackd_vec3 position;
  trackd_quat rotation;
} trackd_pose;

/* A number for which 0 is not the default. Write `.aggression = TRACKD_SOME(0.8)`. */
typedef struct trackd_optional {
  double value;
  bool has_value;
} trackd_optional;

/* Arrays that the library reads. `count` is in elements, so a column of points has three for each
 * car. Write `.positions = TRACKD_ARRAY(positions)` for a whole array of known size. */
/* clang-format off */
#define TRACKD_SOME(value) {(value), true}
#define TRACKD_ARRAY(array) {(array), sizeof(array) / sizeof((array)[0])}

typedef struct trackd_bytes { const void* data; size_t count; } trackd_bytes;
typedef struct trackd_f64s { const double* data; size_t count; } trackd_f64s;
typedef struct trackd_u64s { const uint64_t* data; size_t count; } trackd_u64s;
typedef struct trackd_u32s { const uint32_t* data; size_t count; } trackd_u32s;
typedef struct trackd_i32s { const int32_t* data; size_t count; } trackd_i32s;

/* Arrays that it fills. They may be longer than they need to be. */
typedef struct trackd_out_f64s { double* data; size_t count; } trackd_out_f64s;
typedef struct trackd_out_u64s { uint64_t* data; size_t count; } trackd_out_u64s;
typedef struct trackd_out_u32s { uint32_t* data; size_t count; } trackd_out_u32s;
typedef struct trackd_out_i32s { int32_t* data; size_t count; } trackd_out_i32s;
typedef struct trackd_out_bools { bool* data; size_t count; } trackd_out_bools;
/* clang-format on */

/* Room for any name, with its zero byte. */
enum { TRACKD_NAME_SIZE = 136 };

/* ---- Tracks ---------------------------------------------------------------------------------- */

/* A track with its zones, weather, vehicles and ground. */
typedef struct trackd_track trackd_track;

typedef struct trackd_track_options {
  size_t struct_size;
  const char* frame; /* "unity", "godot", "unreal" and so on. The default is the session's own. */
} trackd_track_options;

/* Reads a shipping file, whose bytes may be freed afterwards. `options` may be NULL. */
TRACKD_API trackd_code trackd_track_load(const void* bytes, size_t size,
                                         const trackd_track_options* options, trackd_track** track);

typedef struct trackd_connect_options {
  size_t struct_size;
  const char* frame;
  const char* server;  /* HOST:PORT. The default is $TRACKD_SERVER, or else 127.0.0.1:7450. */
  const char* session; /* Required. */
  const char* token;   /* The default is $TRACKD_TOKEN. */
  const char* ca_file; /* Turns TLS on, and names the certificates to trust. */
  bool tls;            /* Turns TLS on, with the system's certificates. */
  double timeout_s;    /* How long to wait for the track. The default is 10. */
} trackd_connect_options;

/* The live link: a track that follows a server's session, on threads of its own, and reconnects by
 * itself. Only libtrackd_live has it; libtrackd returns TRACKD_UNIMPLEMENTED. */
TRACKD_API trackd_code trackd_track_connect(const trackd_connect_options* options,
                                            trackd_track** track);

/* Its drives may outlive it. NULL is allowed. */
TRACKD_API void trackd_track_free(trackd_track* track);

/* Changes the frame of the track and of its drives. */
TRACKD_API trackd_code trackd_track_set_frame(trackd_track* track, const char* frame);

typedef struct trackd_track_info {
  size_t struct_size;
  uint64_t revision;         /* It rises with every change, so draw the track again when it does. */
  uint64_t session_revision; /* The server's, with the live link. Else 0. */
  trackd_pose pose;
  double weather_grip;
  double length_m;    /* Of the main path. */
  double units_per_m; /* Of the frame's positions. */
  bool closed;        /* The main path is a loop. */
  bool has_ground;    /* It has meshes for the grid and respawns to stand on. */
  bool connected;     /* The live link is up. */
} trackd_track_info;

TRACKD_API trackd_code trackd_track_get_info(const trackd_track* track, trackd_track_info* info);

/* ---- What a track holds ---------------------------------------------------------------------- */

typedef struct trackd_vehicle {
  size_t struct_size;
  char name[TRACKD_NAME_SIZE];
  double top_speed_mps, lateral_grip_mps2, braking_mps2, drive_mps2, power_w_per_kg, drag_per_m;
  double length_m, width_m, wheelbase_m, skill;
  double downforce_per_m, load_sensitivity, driven_share, max_steer_rad;
  double delay_s;  /* Only of a learnt car: from a report until its controls take effect. */
  bool preset;     /* It is built in. */
  bool has_tables; /* Measured tables stand in for some of its numbers. */
} trackd_vehicle;

/* The presets and the track's own, by name. */
TRACKD_API trackd_code trackd_track_list_vehicles(const trackd_track* track,
                                                  trackd_vehicle* vehicles, size_t capacity,
                                                  size_t* count);

typedef struct trackd_path {
  size_t struct_size;
  uint64_t id;
  char name[TRACKD_NAME_SIZE];
  double length_m;
  trackd_optional speed_limit_mps;
  uint64_t from_interface_id, rejoin_interface_id; /* Its junctions, or 0. */
  uint32_t interface_count;
  bool closed, ai_avoid, two_way;
} trackd_path;

/* The main path first. */
TRACKD_API trackd_code trackd_track_list_paths(const trackd_track* track, trackd_path* paths,
                                               size_t capacity, size_t* count);

/* A cross-section of the road. */
typedef struct trackd_interface {
  size_t struct_size;
  uint64_t id, path_id;
  trackd_pose pose; /* Of its middle. */
  trackd_vec3 left_wall, right_wall;
  double width_m, station_m;
} trackd_interface;

/* Those of one path, in driving order. A `path_id` of 0 means the main path, here and below. */
TRACKD_API trackd_code trackd_track_list_interfaces(const trackd_track* track, uint64_t path_id,
                                                    trackd_interface* interfaces, size_t capacity,
                                                    size_t* count);

typedef struct trackd_line_options {
  size_t struct_size;
  uint64_t path_id;
  const char* vehicle; /* Whose speeds are given. The default is "gt". */
  uint32_t line;       /* 0 to 4. */
  double spacing_m;    /* The most between two points, along the path. The default is 2. */
} trackd_line_options;

typedef struct trackd_line_point {
  size_t struct_size;
  trackd_vec3 position;
  double station_m, target_speed_mps, curvature_per_m;
} trackd_line_point;

/* A race line, as evenly spaced points from the path's start to its end. `options` may be NULL. */
TRACKD_API trackd_code trackd_track_list_line(const trackd_track* track,
                                              const trackd_line_options* options,
                                              trackd_line_point* points, size_t capacity,
                                              size_t* count);

enum {
  TRACKD_ZONE_SURFACE = 1,
  TRACKD_ZONE_JUMP = 2,
  TRACKD_ZONE_HOLE = 3,
  TRACKD_ZONE_SECTOR = 4,
  TRACKD_ZONE_PIT_BOX = 5,
  TRACKD_ZONE_NO_OVERTAKING = 6,
  TRACKD_ZONE_YELLOW_FLAG = 7
};

typedef struct trackd_zone {
  size_t struct_size;
  uint64_t id;
  char name[TRACKD_NAME_SIZE];
  int32_t kind; /* TRACKD_ZONE_... The default is a surface. */
  uint64_t first_interface_id, last_interface_id;
  double from_t, to_t; /* 0 is the left wall and 1 the right. Both 0 means the whole width. */
  double grip;         /* Of a surface, as a share of the road's. The default is 1. */
} trackd_zone;

TRACKD_API trackd_code trackd_track_list_zones(const trackd_track* track, trackd_zone* zones,
                                               size_t capacity, size_t* count);

/* One branch of a fork. A fork with several branches has an entry for each. */
typedef struct trackd_switch {
  size_t struct_size;
  uint64_t interface_id; /* Where the fork is. */
  uint64_t branch_id;
  bool reversed; /* It faces cars that drive against the order of the interfaces. */
  bool is_set;   /* Cars take this branch without having it in their route. */
} trackd_switch;

TRACKD_API trackd_code trackd_track_list_switches(const trackd_track* track,
                                                  trackd_switch* switches, size_t capacity,
                                                  size_t* count);

/* ---- Live changes ---------------------------------------------------------------------------- */

/* Each takes effect on every drive's next tick. With the live link, it changes this track alone and
 * not the session, and it lasts over the session's edits for as long as it fits them. */

/* Sets a fork to this branch, or with `is_set` false, from this branch to straight on. */
TRACKD_API trackd_code trackd_track_set_switch(trackd_track* track, uint64_t branch_id,
                                               bool reversed, bool is_set);

/* The factor on the grip of every surface. 1 is dry. */
TRACKD_API trackd_code trackd_track_set_weather(trackd_track* track, double grip);

/* Places the track in the world. A loaded track's ground moves with it. */
TRACKD_API trackd_code trackd_track_set_pose(trackd_track* track, const trackd_pose* pose);

/* Adds a zone if its id is 0, and else replaces the zone of that id. `id` may be NULL. */
TRACKD_API trackd_code trackd_track_put_zone(trackd_track* track, const trackd_zone* zone,
                                             uint64_t* id);
TRACKD_API trackd_code trackd_track_delete_zone(trackd_track* track, uint64_t id);

/* Stores a vehicle under its name. Each of its numbers that is 0 is taken from the vehicle `base`.
 * With no base, that is the vehicle of the same name, or else "gt". */
TRACKD_API trackd_code trackd_track_put_vehicle(trackd_track* track, const trackd_vehicle* vehicle,
                                                const char* base);

/* ---- Drivers and routes ---------------------------------------------------------------------- */

typedef struct trackd_route {
  trackd_u64s branch_ids; /* The branches to take. */
  bool reversed;          /* Against the order of the interfaces. */
} trackd_route;

/* Makes a driver's pace follow another car's, such as a player's. */
typedef struct trackd_adaptive_pace {
  bool enabled;
  uint64_t car_id;
  double lead_s;     /* How far ahead of that car to aim for. */
  double least_pace; /* The default is 0.7. */
  double most_pace;  /* The default is 1. */
} trackd_adaptive_pace;

typedef struct trackd_driver_style {
  trackd_optional aggression;  /* 0 to 1. The default is 0.5. */
  trackd_optional consistency; /* 0 to 1. The default is 1. */
  double mistakes_per_lap;
  uint64_t seed;
  double target_lap_s;
  trackd_adaptive_pace adapts;
} trackd_driver_style;

typedef struct trackd_driver {
  size_t struct_size;
  const char* vehicle; /* The default is "gt". */
  uint32_t line;       /* 0 to 4. */
  trackd_route route;
  double skill; /* 0.01 to 1. The default is the vehicle's own. */
  trackd_driver_style style;
} trackd_driver;

typedef struct trackd_route_options {
  size_t struct_size;
  uint64_t seed;
  bool reversed;
  trackd_optional branch_chance; /* 0 to 1. By default, all arms are equally likely. */
} trackd_route_options;

/* Picks an arm at each fork of a lap, at random. `options` may be NULL. */
TRACKD_API trackd_code trackd_track_choose_route(const trackd_track* track,
                                                 const trackd_route_options* options,
                                                 uint64_t* branch_ids, size_t capacity,
                                                 size_t* count);

/* ---- Where to put cars ----------------------------------------------------------------------- */

/* What a vehicle may stand on. */
typedef struct trackd_ground {
  const char* layers; /* Names with commas between them. The default is the cast layers. */
  double tolerance_m; /* How far above or below the road the mesh may be. The default is 2. */
  bool ignore_meshes; /* The interfaces are the ground. */
} trackd_ground;

/* Where a vehicle stands, facing along its route. */
typedef struct trackd_spot {
  size_t struct_size;
  trackd_pose pose;        /* Of the middle of its underside. */
  trackd_vec3 forward, up; /* The same rotation, as two directions of unit length. */
  uint64_t path_id;
  double station_m;
  uint64_t hint; /* For the car's first tick. */
  bool on_mesh;
} trackd_spot;

typedef struct trackd_grid_options {
  size_t struct_size;
  const char* vehicle;
  bool reversed;
  uint32_t columns;      /* How many staggered files. The default is 2. */
  trackd_optional gap_m; /* Between two cars of a file. The default is the vehicle's length. */
  trackd_ground ground;
} trackd_grid_options;

/* Lays a starting grid of `count` cars, pole position first. `options` may be NULL. */
TRACKD_API trackd_code trackd_track_grid(const trackd_track* track,
                                         const trackd_grid_options* options, trackd_spot* spots,
                                         size_t count);

typedef struct trackd_respawn_options {
  size_t struct_size;
  trackd_vec3 position;        /* Where the car is, or left the road. */
  uint64_t hint;               /* From its last answer on the road. */
  const trackd_driver* driver; /* For its vehicle and route. NULL means the defaults. */
  double run_up_m;             /* How much unbroken ground it needs ahead of it. */
  trackd_ground ground;
} trackd_respawn_options;

/* Finds where to put back a car that is lost. */
TRACKD_API trackd_code trackd_track_respawn(const trackd_track* track,
                                            const trackd_respawn_options* options,
                                            trackd_spot* spot);

typedef struct trackd_place {
  uint64_t path_id;
  double station_m;
  double lateral_m; /* From the middle of the road. */
} trackd_place;

typedef struct trackd_poses_options {
  size_t struct_size;
  bool reversed;
  trackd_ground ground;
} trackd_poses_options;

/* The spot at each of `count` places. `options` may be NULL. */
TRACKD_API trackd_code trackd_track_poses(const trackd_track* track,
                                          const trackd_poses_options* options,
                                          const trackd_place* places, trackd_spot* spots,
                                          size_t count);

/* ---- Bodies ---------------------------------------------------------------------------------- */

/* A sphere if it has a radius, and else a box. */
typedef struct trackd_collider {
  size_t struct_size;
  double sphere_radius_m;
  trackd_vec3 box_size_m; /* Its whole sides. */
  trackd_pose pose;       /* Of its middle, in the body's own space. */
  bool shield;
} trackd_collider;

typedef struct trackd_colliders {
  const trackd_collider* data;
  size_t count;
} trackd_colliders;

enum { TRACKD_BEHAVIOUR_CAREFUL = 1, TRACKD_BEHAVIOUR_RACING = 2, TRACKD_BEHAVIOUR_PLAYER = 3 };

/* What some cars are as bodies, which see and avoid each other. */
typedef struct trackd_body_kind {
  size_t struct_size;
  int32_t behaviour; /* TRACKD_BEHAVIOUR_... The default is careful. */
  uint32_t layer;
  trackd_colliders colliders; /* The default is a box of the vehicle's size. */
  bool passes;                /* A careful car changes lane to pass. */
  bool waits_for_room;        /* It is no body until there is room for it where it was put. */
  trackd_u32s passing_lines;  /* None, or the race lines of its left and right lane. */
  trackd_optional reaction_s; /* The default is 0.2. */
  uint32_t trailers;
  trackd_optional trailer_gap_m; /* The default is 1. */
} trackd_body_kind;

/* A body that is no car of the batch. */
typedef struct trackd_body {
  size_t struct_size;
  uint64_t id; /* From 1, and no car's. */
  uint32_t layer;
  trackd_pose pose;
  trackd_colliders colliders; /* One at least. */
  bool obstacle;              /* Cars stop for it, or pass it. */
  trackd_vec3 velocity_mps;
} trackd_body;

/* ---- The tick -------------------------------------------------------------------------------- */

/* The groups of trackd_answers' columns. Bit n is the gRPC API's Output n. */
enum {
  TRACKD_OUTPUT_STATION = 1 << 1,
  TRACKD_OUTPUT_TARGET_SPEED = 1 << 2,
  TRACKD_OUTPUT_PATH = 1 << 3,
  TRACKD_OUTPUT_OFFSET = 1 << 4,
  TRACKD_OUTPUT_WALLS = 1 << 5,
  TRACKD_OUTPUT_DIRECTION = 1 << 6,
  TRACKD_OUTPUT_CURVATURE = 1 << 7,
  TRACKD_OUTPUT_NEAREST = 1 << 8,
  TRACKD_OUTPUT_AIM = 1 << 9,
  TRACKD_OUTPUT_STEERING = 1 << 10,
  TRACKD_OUTPUT_PREVIEW = 1 << 11,
  TRACKD_OUTPUT_PROGRESS = 1 << 12,
  TRACKD_OUTPUT_HINT = 1 << 13,
  TRACKD_OUTPUT_STATE = 1 << 14,
  TRACKD_OUTPUT_LINE_OFFSET = 1 << 15,
  TRACKD_OUTPUT_TRAFFIC = 1 << 16,
  TRACKD_OUTPUT_TRAILERS = 1 << 17,
  TRACKD_OUTPUT_SURFACE = 1 << 18,
  TRACKD_OUTPUT_CONTROLS = 1 << 19,
  TRACKD_OUTPUT_LEARNED = 1 << 20,
  TRACKD_OUTPUT_RACE = 1 << 21,
  TRACKD_OUTPUT_RACECRAFT = 1 << 22
};

/* The values of the answers' enum columns. Each is 0 for a car that it does not apply to. */
enum { TRACKD_TURN_STRAIGHT = 1, TRACKD_TURN_LEFT = 2, TRACKD_TURN_RIGHT = 3 };
enum {
  TRACKD_DRIVE_MODE_DRIVING = 1,
  TRACKD_DRIVE_MODE_RECOVERING = 2,
  TRACKD_DRIVE_MODE_NEEDS_RESPAWN = 3
};
enum {
  TRACKD_LANE_LINE = 1,
  TRACKD_LANE_LEFT = 2,
  TRACKD_LANE_RIGHT = 3,
  TRACKD_LANE_KEPT = 4,
  TRACKD_LANE_CHOSEN = 5
};
enum {
  TRACKD_HINDRANCE_NONE = 1,
  TRACKD_HINDRANCE_YIELDING = 2,
  TRACKD_HINDRANCE_STANDSTILL = 3,
  TRACKD_HINDRANCE_HELD = 4,
  TRACKD_HINDRANCE_NO_ROOM = 5
};
enum { TRACKD_RACE_FLAG_GREEN = 1, TRACKD_RACE_FLAG_YELLOW = 2, TRACKD_RACE_FLAG_BLUE = 3 };
enum {
  TRACKD_PIT_STATE_NONE = 1,
  TRACKD_PIT_STATE_CALLED = 2,
  TRACKD_PIT_STATE_STOPPED = 3,
  TRACKD_PIT_STATE_LEAVING = 4
};
enum {
  TRACKD_MANOEUVRE_NONE = 1,
  TRACKD_MANOEUVRE_FOLLOWING = 2,
  TRACKD_MANOEUVRE_PASSING = 3,
  TRACKD_MANOEUVRE_BACKING_OUT = 4,
  TRACKD_MANOEUVRE_DEFENDING = 5,
  TRACKD_MANOEUVRE_GIVING_WAY = 6,
  TRACKD_MANOEUVRE_WAITING = 7
};

/* Calls a car in to its box, or lets it go. Send it once. */
typedef struct trackd_pit_call {
  size_t struct_size;
  uint64_t car_id;
  uint64_t box_zone_id;   /* With 0, the call releases the car, or cancels its stop. */
  trackd_optional wait_s; /* By default, it stands until it is released. */
} trackd_pit_call;

/* Why one car has no answer. Its columns have NaN, 0 or false, and its controls stop it. */
typedef struct trackd_car_error {
  size_t struct_size;
  uint32_t index; /* In the batch, from 0. */
  trackd_code code;
  char reason[32];
  char message[256];
} trackd_car_error;

/* clang-format off */
typedef struct trackd_drivers { const trackd_driver* data; size_t count; } trackd_drivers;
typedef struct trackd_body_kinds { const trackd_body_kind* data; size_t count; } trackd_body_kinds;
typedef struct trackd_pit_calls { const trackd_pit_call* data; size_t count; } trackd_pit_calls;
typedef struct trackd_states { const trackd_bytes* data; size_t count; } trackd_states;
typedef struct trackd_out_states { trackd_bytes* data; size_t count; } trackd_out_states;
typedef struct trackd_out_vehicles { trackd_vehicle* data; size_t count; } trackd_out_vehicles;
typedef struct trackd_out_errors { trackd_car_error* data; size_t count; } trackd_out_errors;
/* clang-format on */

/* If any of these is given, the cars are bodies. They then need `forwards`, and `ids` from 1. */
typedef struct trackd_car_bodies {
  trackd_body_kinds kinds;  /* The default is one careful kind. */
  trackd_i32s kind_indexes; /* Into `kinds`, or -1 for a car that is no body. */
  trackd_f64s speeds_mps;   /* Required. */
} trackd_car_bodies;

typedef struct trackd_preview_options {
  double length_m;
  uint32_t count; /* Of samples for each car. The default is 16. */
} trackd_preview_options;

/* Where the cars are. Each column is empty, or has a value for each car: three in a row where it
 * says x, y, z. */
typedef struct trackd_batch {
  size_t struct_size;
  trackd_f64s positions; /* x, y, z. It sets the number of cars. */
  trackd_u64s ids;       /* What the drive knows each car by. The default is 0, 1, 2 and so on. */
  uint32_t outputs;      /* TRACKD_OUTPUT_... bits to work out, besides those that have columns. */
  double time_s;         /* By the game's clock. */

  trackd_drivers drivers;     /* The default is one with the defaults. */
  trackd_u32s driver_indexes; /* Into `drivers`. The default is the first for all. */

  trackd_f64s forwards;         /* x, y, z. Steering, controls and bodies need them. */
  trackd_f64s velocities;       /* x, y, z. This and the next three help the controls. */
  trackd_f64s yaw_rates_rps;    /* With the frame's sign. */
  trackd_f64s wheel_speeds_mps; /* Front left, front right, rear left and rear right. */
  trackd_f64s ups;              /* x, y, z: where each roof points. */
  bool no_learning;

  trackd_f64s look_ahead_m;            /* For the aim point: a column, or one for all. */
  trackd_f64s targets;                 /* x, y, z: to steer to, in place of the aim points. */
  trackd_optional straight_within_rad; /* The default is 0.01. */
  trackd_preview_options preview;

  trackd_u64s hints;    /* One that is 0 leaves the hint that the drive has kept. */
  trackd_states states; /* From earlier answers. They replace what the drive has kept. */
  trackd_car_bodies bodies;
  trackd_pit_calls pit_calls; /* They need TRACKD_OUTPUT_RACE. */
  const char* frame;          /* For this tick, in place of the track's. */
} trackd_batch;

/* All but the first have `preview.count` samples for each car. */
typedef struct trackd_preview {
  trackd_out_f64s reach_m, station_m;
  trackd_out_f64s points, left_walls, right_walls; /* x, y, z. */
  trackd_out_f64s target_speed_mps, curvature_per_m;
} trackd_preview;

/* Where the answers go. Give the columns that you want, and leave the others empty. Giving a column
 * asks for its group, which is named beside it. */
typedef struct trackd_answers {
  size_t struct_size;
  size_t error_count;       /* The tick sets it: how many cars have errors. */
  trackd_out_errors errors; /* As many of those as fit, in order of index. */

  trackd_out_f64s station_m;           /* STATION */
  trackd_out_f64s target_speed_mps;    /* TARGET_SPEED */
  trackd_out_u64s path_ids;            /* PATH */
  trackd_out_f64s lateral_m, height_m; /* OFFSET */
  trackd_out_bools on_track;           /* WALLS, with the next line */
  trackd_out_f64s t, left_wall_m, right_wall_m;
  trackd_out_f64s directions;      /* DIRECTION: x, y, z */
  trackd_out_f64s curvature_per_m; /* CURVATURE */

  /* NEAREST */
  trackd_out_u64s nearest_interface_ids;
  trackd_out_f64s distance_m;
  trackd_out_bools inside_radius;
  trackd_out_f64s node_max_speed_mps;

  /* AIM */
  trackd_out_f64s aim_points; /* x, y, z */
  trackd_out_bools aim_at_end;

  /* STEERING */
  trackd_out_i32s turns; /* TRACKD_TURN_... */
  trackd_out_bools behind;
  trackd_out_f64s steer_rad, steer_curvature_per_m;

  trackd_preview preview; /* PREVIEW */

  /* PROGRESS */
  trackd_out_f64s progress_m;
  trackd_out_u32s laps;
  trackd_out_f64s this_lap_s, last_lap_s, best_lap_s;
  trackd_out_u32s places;
  trackd_out_bools wrong_way;

  trackd_out_u64s hints; /* HINT */
  /* STATE. The bytes are the drive's, and last until its next tick has read its batch. */
  trackd_out_states states;
  trackd_out_f64s line_offset_m; /* LINE_OFFSET */

  /* TRAFFIC */
  trackd_out_f64s traffic_speed_mps;
  trackd_out_u64s yields_to_ids;
  trackd_out_i32s hindrances, lanes; /* TRACKD_HINDRANCE_... and TRACKD_LANE_... */

  /* TRAILERS: x, y, z for each trailer of each car in turn. */
  trackd_out_f64s trailer_positions, trailer_forwards;

  /* SURFACE */
  trackd_out_f64s normals; /* x, y, z */
  trackd_out_f64s load_mps2, grip;
  trackd_out_u64s zone_ids;
  trackd_out_f64s acceleration_mps2;

  /* CONTROLS */
  trackd_out_f64s wheel_angle_rad, throttle, brake;
  trackd_out_bools reverse;
  trackd_out_i32s drive_modes; /* TRACKD_DRIVE_MODE_... */

  trackd_out_vehicles learned; /* LEARNED */

  /* RACE, which enters the cars in the drive's race. */
  trackd_out_u32s race_places;
  trackd_out_f64s gap_s, interval_s;
  trackd_out_u32s sectors;
  trackd_out_f64s last_sector_s;
  trackd_out_bools lap_valid, last_lap_valid;
  trackd_out_i32s flags, pit_states; /* TRACKD_RACE_FLAG_... and TRACKD_PIT_STATE_... */
  trackd_out_u32s pit_stops;
  trackd_out_f64s pace;

  /* RACECRAFT */
  trackd_out_i32s manoeuvres; /* TRACKD_MANOEUVRE_... */
  trackd_out_u64s rival_ids;
} trackd_answers;

/* ---- Drives ---------------------------------------------------------------------------------- */

/* Cars on a track, with all that is remembered about them from tick to tick. Each drive has its own
 * traffic and its own race, so the cars of two drives do not see each other. */
typedef struct trackd_drive trackd_drive;

typedef struct trackd_drive_options {
  size_t struct_size;
  uint32_t threads;  /* How many work on a tick, with the caller's. The default is 1. */
  uint32_t max_cars; /* In one batch. The default is 1,048,576. */
} trackd_drive_options;

/* `options` may be NULL. */
TRACKD_API trackd_code trackd_drive_create(trackd_track* track, const trackd_drive_options* options,
                                           trackd_drive** drive);

/* NULL is allowed. */
TRACKD_API void trackd_drive_free(trackd_drive* drive);

/* Answers a batch of cars. It moves none of them: that is for your physics.
 *
 * One car's bad value fails that car alone. The others are then answered, the result is
 * TRACKD_CAR_ERRORS, and trackd_last_error() tells of the first. After any other error, no car has
 * an answer. */
TRACKD_API trackd_code trackd_drive_tick(trackd_drive* drive, const trackd_batch* batch,
                                         trackd_answers* answers);

/* These cars leave the traffic and the race, and start afresh if they come again. */
TRACKD_API trackd_code trackd_drive_forget(trackd_drive* drive, const uint64_t* ids, size_t count);

/* Adds or moves `bodies`, and removes those of `remove_ids`: all of that, or none. A body stays
 * until it is removed. */
TRACKD_API trackd_code trackd_drive_update_bodies(trackd_drive* drive, const trackd_body* bodies,
                                                  size_t count, const uint64_t* remove_ids,
                                                  size_t remove_count);

/* Makes cars that are bodies brake to a stop and stand, or lets them go again. */
TRACKD_API trackd_code trackd_drive_hold(trackd_drive* drive, const uint64_t* ids, size_t count,
                                         bool held);

/* One car of the race, as it was last reported. */
typedef struct trackd_standing {
  size_t struct_size;
  uint64_t car_id;
  uint32_t place, laps;
  double progress_m, gap_s, interval_s;
  double last_lap_s, best_lap_s; /* NaN if there is none. */
  uint32_t invalid_laps, pit_stops;
  int32_t flag, pit_state;
} trackd_standing;

/* The leader first. */
TRACKD_API trackd_code trackd_drive_list_standings(const trackd_drive* drive,
                                                   trackd_standing* standings, size_t capacity,
                                                   size_t* count);

typedef struct trackd_sector_time {
  double last_s, best_s; /* NaN if there is none. */
} trackd_sector_time;

/* One car's times in each sector. */
TRACKD_API trackd_code trackd_drive_list_sector_times(const trackd_drive* drive, uint64_t car_id,
                                                      trackd_sector_time* times, size_t capacity,
                                                      size_t* count);

/* Writes all that the drive remembers, and sets `*size` to its length. With a `capacity` of 0 it
 * only sets that, and with one that is too small it also returns TRACKD_RESOURCE_EXHAUSTED. The
 * track's live changes are not part of it. */
TRACKD_API trackd_code trackd_drive_save(trackd_drive* drive, void* bytes, size_t capacity,
                                         size_t* size);

/* Puts back what this drive or another saved. The same batches then give the same bits again.
 * Damaged bytes change nothing. */
TRACKD_API trackd_code trackd_drive_restore(trackd_drive* drive, const void* bytes, size_t size);

/* ---- Simulation ------------------------------------------------------------------------------ */

/* Cars with tyres and lidars, for training drivers: docs/gymnasium.md. A simulation has any number
 * of environments, whose cars do not see each other. It keeps the track and the frame as they were
 * when it was created, and is for one thread at a time. */
typedef struct trackd_sim trackd_sim;

typedef struct trackd_sim_options {
  size_t struct_size;
  trackd_drivers cars; /* Those of each environment, up to 64. The default is one. */
  /* How many of them, from the first, the caller drives. The default is 1. The others race. */
  uint32_t players;
  uint32_t environments;      /* The default is 1. */
  uint32_t threads;           /* How many share the environments. The default is 1. */
  double step_s;              /* 0.002 to 1. The default is 0.02. */
  trackd_optional delay_s;    /* Until controls act, 0 to 1. The default is 0.05. */
  trackd_optional practice_s; /* How long each driver laps alone first. The default is 300. */
  uint32_t beams;             /* Of each player's lidar. The default is none. */
  double arc_rad;             /* The default is three quarters of a turn. */
  double range_m;             /* The default is 100. */
} trackd_sim_options;

/* `options` may be NULL. */
TRACKD_API trackd_code trackd_sim_create(const trackd_track* track,
                                         const trackd_sim_options* options, trackd_sim** sim);

/* NULL is allowed. */
TRACKD_API void trackd_sim_free(trackd_sim* sim);

typedef struct trackd_sim_start {
  size_t struct_size;
  trackd_place place;
  double heading_rad; /* From the way that its route runs. */
  double speed_mps;
} trackd_sim_start;

/* Starts an episode, with a start for each car. `seed` is added to those of the drivers' styles.
 * The same starts, seed and controls give the same bits, whatever went before. */
TRACKD_API trackd_code trackd_sim_reset(trackd_sim* sim, uint32_t environment,
                                        const trackd_sim_start* starts, size_t count,
                                        uint64_t seed);

/* What is out of range is clamped. */
typedef struct trackd_sim_controls {
  double wheel_angle_rad, throttle, brake;
  bool reverse;
} trackd_sim_controls;

/* Moves every environment on by one step, with controls for each of its players in turn. All must
 * have been reset. */
TRACKD_API trackd_code trackd_sim_step(trackd_sim* sim, const trackd_sim_controls* controls,
                                       size_t count);

typedef struct trackd_sim_car {
  size_t struct_size;
  trackd_vec3 position, forward, velocity_mps;
  double ahead_mps, aside_mps; /* Its velocity in its own axes. */
  double yaw_rate_rps, wheel_angle_rad;
  double station_m, lateral_m, heading_rad; /* As a start has them. */
  double target_speed_mps;
  double progress_m;          /* Over all laps. All start within half a lap of the first car. */
  double best_lap_s;          /* Of those from line to line. NaN if there is none. */
  uint32_t place;             /* By progress, from 1. */
  bool touched;               /* It overlapped another car, at some time in the last step. */
  bool left_road;             /* Likewise, its middle was beyond a kerb or a wall, or in a hole. */
  trackd_sim_controls advice; /* What trackd's driver would do next. */
} trackd_sim_car;

/* Gives each car of each environment in turn, and the ranges of each player likewise. Either count
 * may be 0. */
TRACKD_API trackd_code trackd_sim_observe(trackd_sim* sim, trackd_sim_car* cars, size_t car_count,
                                          float* ranges_m, size_t range_count);

/* ---- End of simulation ----------------------------------------------------------------------- */

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif /* TRACKD_H_ */
