#include "bad_input.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "trackd.h"

static int failures;

static void Check(bool holds, const char* what, int line) {
  if (holds) return;
  fprintf(stderr, "bad_input.c:%d: %s; the last error is \"%s\"\n", line, what, trackd_last_error());
  ++failures;
}
#define CHECK(condition) Check(condition, #condition, __LINE__)
#define GIVES(code, words, call) CHECK((call) == (code) && strstr(trackd_last_error(), words))
#define INVALID(words, call) GIVES(TRACKD_INVALID_ARGUMENT, words, call)

static void TryFiles(const void* file, size_t size) {
  trackd_track* track = (trackd_track*)&failures;
  INVALID("bytes is NULL", trackd_track_load(NULL, size, NULL, &track));
  CHECK(track == NULL);
  INVALID("track is NULL", trackd_track_load(file, size, NULL, NULL));
  INVALID("empty", trackd_track_load(NULL, 0, NULL, &track));
  INVALID("trackctl export", trackd_track_load("{\"paths\": []}", 13, NULL, &track));
  INVALID("cut off", trackd_track_load(file, size - 1, NULL, &track));
  CHECK(strcmp(trackd_last_reason(), "BAD_FILE") == 0);
  char* copy = malloc(size);
  memcpy(copy, file, size);
  copy[size / 2] ^= 1;
  INVALID("checksum", trackd_track_load(copy, size, NULL, &track));
  copy[11] = 99;
  INVALID("version 99", trackd_track_load(copy, size, NULL, &track));
  free(copy);
  trackd_track_options options = {.struct_size = sizeof options, .frame = "source"};
  INVALID("godot", trackd_track_load(file, size, &options, &track));
  options.struct_size = 0;
  INVALID("struct_size is 0", trackd_track_load(file, size, &options, &track));
  CHECK(track == NULL);
}

static void TryNullHandles(void) {
  size_t count;
  trackd_drive* drive;
  trackd_track_free(NULL);
  trackd_drive_free(NULL);
  INVALID("track is NULL", trackd_track_set_frame(NULL, ""));
  INVALID("track is NULL", trackd_track_get_info(NULL, NULL));
  INVALID("track is NULL", trackd_track_list_vehicles(NULL, NULL, 0, &count));
  INVALID("track is NULL", trackd_track_list_paths(NULL, NULL, 0, &count));
  INVALID("track is NULL", trackd_track_list_interfaces(NULL, 0, NULL, 0, &count));
  INVALID("track is NULL", trackd_track_list_line(NULL, NULL, NULL, 0, &count));
  INVALID("track is NULL", trackd_track_list_zones(NULL, NULL, 0, &count));
  INVALID("track is NULL", trackd_track_list_switches(NULL, NULL, 0, &count));
  INVALID("track is NULL", trackd_track_set_switch(NULL, 2, false, true));
  INVALID("track is NULL", trackd_track_set_weather(NULL, 1));
  INVALID("track is NULL", trackd_track_set_pose(NULL, NULL));
  INVALID("is NULL", trackd_track_put_zone(NULL, NULL, NULL));
  INVALID("track is NULL", trackd_track_delete_zone(NULL, 1));
  INVALID("is NULL", trackd_track_put_vehicle(NULL, NULL, NULL));
  INVALID("track is NULL", trackd_track_choose_route(NULL, NULL, NULL, 0, &count));
  INVALID("track is NULL", trackd_track_grid(NULL, NULL, NULL, 1));
  INVALID("track is NULL", trackd_track_respawn(NULL, NULL, NULL));
  INVALID("track is NULL", trackd_track_poses(NULL, NULL, NULL, NULL, 1));
  INVALID("track is NULL", trackd_drive_create(NULL, NULL, &drive));
  INVALID("drive is NULL", trackd_drive_tick(NULL, NULL, NULL));
  INVALID("drive is NULL", trackd_drive_forget(NULL, NULL, 0));
  INVALID("drive is NULL", trackd_drive_update_bodies(NULL, NULL, 0, NULL, 0));
  INVALID("drive is NULL", trackd_drive_hold(NULL, NULL, 0, true));
  INVALID("drive is NULL", trackd_drive_list_standings(NULL, NULL, 0, &count));
  INVALID("drive is NULL", trackd_drive_list_sector_times(NULL, 1, NULL, 0, &count));
  INVALID("drive is NULL", trackd_drive_save(NULL, NULL, 0, &count));
  INVALID("drive is NULL", trackd_drive_restore(NULL, NULL, 0));
}

static void TryTrack(trackd_track* track) {
  size_t count;
  trackd_spot spot = {.struct_size = sizeof spot};
  trackd_path path = {.struct_size = 8};
  INVALID("godot", trackd_track_set_frame(track, "source"));
  INVALID("info is NULL", trackd_track_get_info(track, NULL));
  INVALID("count is NULL", trackd_track_list_paths(track, NULL, 0, NULL));
  INVALID("paths is NULL", trackd_track_list_paths(track, NULL, 1, &count));
  INVALID("struct_size is 8", trackd_track_list_paths(track, &path, 1, &count));
  GIVES(TRACKD_NOT_FOUND, "99", trackd_track_list_interfaces(track, 99, NULL, 0, &count));
  trackd_line_options line = {.struct_size = sizeof line, .spacing_m = NAN};
  INVALID("spacing_m", trackd_track_list_line(track, &line, NULL, 0, &count));
  line.spacing_m = 1e-300;
  GIVES(TRACKD_RESOURCE_EXHAUSTED, "points", trackd_track_list_line(track, &line, NULL, 0, &count));

  INVALID("grip", trackd_track_set_weather(track, NAN));
  GIVES(TRACKD_NOT_FOUND, "99", trackd_track_set_switch(track, 99, false, true));
  GIVES(TRACKD_NOT_FOUND, "99", trackd_track_delete_zone(track, 99));
  INVALID("position", trackd_track_set_pose(track, &(trackd_pose){.position.y = INFINITY}));
  INVALID("rotation", trackd_track_set_pose(track, &(trackd_pose){.rotation.w = NAN}));
  trackd_zone zone = {.struct_size = sizeof zone, .first_interface_id = 1, .last_interface_id = 2};
  zone.kind = 257;
  INVALID("kind", trackd_track_put_zone(track, &zone, NULL));
  memset(zone.name, 'x', sizeof zone.name);
  INVALID("zero byte", trackd_track_put_zone(track, &zone, NULL));
  const trackd_vehicle vehicle = {.struct_size = sizeof vehicle, .name = "v", .width_m = NAN};
  INVALID("width_m", trackd_track_put_vehicle(track, &vehicle, NULL));

  INVALID("spots is NULL", trackd_track_grid(track, NULL, NULL, 1));
  INVALID("count", trackd_track_grid(track, NULL, &spot, (size_t)-1));
  const trackd_grid_options grid = {.struct_size = sizeof grid, .ground.layers = "default, lava"};
  GIVES(TRACKD_NOT_FOUND, "\"lava\"", trackd_track_grid(track, &grid, &spot, 1));
  const trackd_respawn_options lost = {.struct_size = sizeof lost, .position.x = NAN};
  INVALID("position", trackd_track_respawn(track, &lost, &spot));
  INVALID("places[0]", trackd_track_poses(track, NULL, &(trackd_place){0, NAN, 0}, &spot, 1));
}

static void TryTicks(trackd_drive* drive, const trackd_spot* spots) {
  trackd_vec3 at[2] = {spots[0].pose.position, spots[1].pose.position};
  const trackd_vec3 facing[2] = {spots[0].forward, spots[1].forward};
  double station_m[2], brake[2];
  trackd_car_error error = {.struct_size = sizeof error};
  const trackd_batch good = {.struct_size = sizeof good, .positions = {&at->x, 6},
                             .forwards = {&facing->x, 6}};
  const trackd_answers room = {.struct_size = sizeof room, .errors = {&error, 1},
                               .station_m = TRACKD_ARRAY(station_m), .brake = TRACKD_ARRAY(brake)};
  trackd_batch batch;
  trackd_answers answers = room;
#define TICK(change) (batch = good, answers = room, change, trackd_drive_tick(drive, &batch, &answers))
  INVALID("batch is NULL", trackd_drive_tick(drive, NULL, &answers));
  INVALID("answers is NULL", trackd_drive_tick(drive, &good, NULL));
  INVALID("struct_size", TICK(batch.struct_size = 0));
  INVALID("struct_size", TICK(answers.struct_size = (size_t)-8));
  INVALID("positions.data is NULL", TICK(batch.positions.data = NULL));
  INVALID("positions", TICK(batch.positions.count = 5));
  GIVES(TRACKD_RESOURCE_EXHAUSTED, "", TICK(batch.positions.count = (size_t)-1));
  INVALID("forwards", TICK(batch.forwards.count = 3));
  INVALID("drivers is NULL", TICK(batch.drivers.count = 1));
  INVALID("states", TICK(batch.states.count = 2));
  INVALID("pit_calls", TICK(batch.pit_calls.count = (size_t)-1));
  INVALID("time_s", TICK(batch.time_s = NAN));
  INVALID("outputs", TICK(batch.outputs = 1U << 31));
  INVALID("godot", TICK(batch.frame = "source"));
  INVALID("answers.brake has room for 1", TICK(answers.brake.count = 1));
  INVALID("answers.station_m.data is NULL", TICK(answers.station_m.data = NULL));
  INVALID("answers.states.data is NULL", TICK(answers.states.count = 2));

  const trackd_driver stranger = {.struct_size = sizeof stranger, .vehicle = "tank"};
  GIVES(TRACKD_CAR_ERRORS, "tank", TICK(batch.drivers = ((trackd_drivers){&stranger, 1})));
  CHECK(answers.error_count == 2 && error.index == 0 && error.code == TRACKD_NOT_FOUND);
  CHECK(strcmp(error.reason, "UNKNOWN_VEHICLE") == 0 && strstr(error.message, "tank"));
  GIVES(TRACKD_CAR_ERRORS, "index 1", TICK(at[1].y = NAN));
  CHECK(answers.error_count == 1 && error.index == 1 && isnan(station_m[1]) && brake[1] == 1);
  CHECK(fabs(station_m[0] - spots[0].station_m) < 0.5);

  CHECK(TICK(at[1] = spots[1].pose.position) == TRACKD_OK && answers.error_count == 0);
  CHECK(fabs(station_m[1] - spots[1].station_m) < 0.5);
}

static void TryDrive(trackd_drive* drive) {
  static char saved[1 << 16], again[1 << 16];
  size_t size = 0, size_again = 0;
  const uint64_t stranger = 77;
  INVALID("ids is NULL", trackd_drive_forget(drive, NULL, 1));
  GIVES(TRACKD_NOT_FOUND, "77", trackd_drive_hold(drive, &stranger, 1, true));
  GIVES(TRACKD_NOT_FOUND, "77", trackd_drive_list_sector_times(drive, stranger, NULL, 0, &size));
  trackd_collider ball = {.struct_size = sizeof ball};
  trackd_body body = {.struct_size = sizeof body, .id = 5, .colliders = {&ball, 1}};
  INVALID("sphere_radius_m", trackd_drive_update_bodies(drive, &body, 1, NULL, 0));
  ball.sphere_radius_m = 1;
  body.pose.rotation.x = NAN;
  INVALID("bodies[0]", trackd_drive_update_bodies(drive, &body, 1, NULL, 0));

  INVALID("size is NULL", trackd_drive_save(drive, saved, sizeof saved, NULL));
  GIVES(TRACKD_RESOURCE_EXHAUSTED, "capacity is 9", trackd_drive_save(drive, saved, 9, &size));
  CHECK(size > 9 && trackd_drive_save(drive, saved, size, &size) == TRACKD_OK);
  INVALID("bytes is NULL", trackd_drive_restore(drive, NULL, size));
  INVALID("", trackd_drive_restore(drive, saved, size - 1));
  saved[size / 2] ^= 1;
  INVALID("", trackd_drive_restore(drive, saved, size));
  saved[size / 2] ^= 1;
  CHECK(trackd_drive_save(drive, again, sizeof again, &size_again) == TRACKD_OK);
  CHECK(size == size_again && memcmp(saved, again, size) == 0);
}

int TryBadInput(const void* file, size_t size) {
  failures = 0;
  TryFiles(file, size);
  TryNullHandles();
  trackd_track* track;
  trackd_drive* drive;
  trackd_track_info info = {.struct_size = sizeof info};
  trackd_spot spots[2] = {{.struct_size = sizeof(trackd_spot)}};
  GIVES(TRACKD_UNIMPLEMENTED, "libtrackd_live", trackd_track_connect(NULL, &track));
  CHECK(trackd_track_load(file, size, NULL, &track) == TRACKD_OK);
  TryTrack(track);
  CHECK(trackd_track_get_info(track, &info) == TRACKD_OK && info.revision == 1);
  CHECK(trackd_track_grid(track, NULL, spots, 2) == TRACKD_OK);
  trackd_drive_options options = {.struct_size = sizeof options, .threads = 100000};
  INVALID("threads", trackd_drive_create(track, &options, &drive));
  options.threads = 2;
  CHECK(trackd_drive_create(track, &options, &drive) == TRACKD_OK);
  trackd_track_free(track);
  TryTicks(drive, spots);
  TryDrive(drive);
  trackd_drive_free(drive);
  return failures;
}
