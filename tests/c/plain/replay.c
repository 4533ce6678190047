/* usage: replay RECORDING [TOLERANCE]
 *
 * Gives libtrackd the inputs of a race that a server ran, and compares the answers with the
 * server's. ../record/main.cc describes the file. Without a tolerance they must have the same bits.
 * With one, |ours - theirs| <= tolerance * max(1, |theirs|), and states are not compared. It then
 * tries bad input on the same track. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bad_input.h"
#include "trackd.h"

enum { kCars = 8, kMostColumns = 96, kColumnBytes = 4096 };

typedef struct {
  char name[47];
  char type;
  uint64_t count;
} Record;

typedef struct {
  const char* name;
  size_t offset;
} Field;

/* clang-format off */
#define IN(name) {"batch." #name, offsetof(trackd_batch, name)}
static const Field kInColumns[] = {
  IN(positions), IN(ids), IN(driver_indexes), IN(forwards), IN(look_ahead_m), IN(targets), IN(hints),
  IN(velocities), IN(yaw_rates_rps), IN(wheel_speeds_mps), IN(ups), IN(bodies.kind_indexes),
  IN(bodies.speeds_mps), {NULL, 0}};
static const Field kInValues[] = {
  IN(time_s), IN(no_learning), IN(preview.length_m), IN(preview.count), IN(straight_within_rad),
  {NULL, 0}};
#define OUT(name) {"answers." #name, offsetof(trackd_answers, name)}
static const Field kOutColumns[] = {
  OUT(station_m), OUT(target_speed_mps), OUT(path_ids), OUT(lateral_m), OUT(height_m), OUT(on_track),
  OUT(t), OUT(left_wall_m), OUT(right_wall_m), OUT(directions), OUT(curvature_per_m),
  OUT(nearest_interface_ids), OUT(distance_m), OUT(inside_radius), OUT(node_max_speed_mps),
  OUT(aim_points), OUT(aim_at_end), OUT(turns), OUT(behind), OUT(steer_rad),
  OUT(steer_curvature_per_m), OUT(preview.reach_m), OUT(preview.station_m), OUT(preview.points),
  OUT(preview.left_walls), OUT(preview.right_walls), OUT(preview.target_speed_mps),
  OUT(preview.curvature_per_m), OUT(progress_m), OUT(laps), OUT(this_lap_s), OUT(last_lap_s),
  OUT(best_lap_s), OUT(places), OUT(wrong_way), OUT(hints), OUT(line_offset_m),
  OUT(traffic_speed_mps), OUT(yields_to_ids), OUT(hindrances), OUT(lanes), OUT(trailer_positions),
  OUT(trailer_forwards), OUT(normals), OUT(load_mps2), OUT(grip), OUT(zone_ids),
  OUT(acceleration_mps2), OUT(wheel_angle_rad), OUT(throttle), OUT(brake), OUT(reverse),
  OUT(drive_modes), OUT(race_places), OUT(gap_s), OUT(interval_s), OUT(sectors), OUT(last_sector_s),
  OUT(lap_valid), OUT(last_lap_valid), OUT(flags), OUT(pit_states), OUT(pit_stops), OUT(pace),
  OUT(manoeuvres), OUT(rival_ids), {NULL, 0}};
/* clang-format on */

static double tolerance, worst;
static size_t ticks, compared, differing;
static trackd_track* track;
static trackd_drive* drive;
static trackd_driver drivers[kCars] = {{.struct_size = sizeof(trackd_driver)}};
static trackd_body_kind kinds[kCars] = {{.struct_size = sizeof(trackd_body_kind)}};
static size_t driver_count, kind_count;

/* The next tick. */
static trackd_batch batch;
static trackd_answers answers;
static char frame[32];
static trackd_pit_call pit_call;
static trackd_bytes states[kCars];
static trackd_vehicle learned[kCars] = {{.struct_size = sizeof(trackd_vehicle)}};
static trackd_car_error errors[kCars] = {{.struct_size = sizeof(trackd_car_error)}};
static const Record* expected[kMostColumns];
static void* results[kMostColumns];
static size_t expected_count;

static void Fail(const char* what, const char* why) {
  fprintf(stderr, "tick %lu: %s: %s\n", (unsigned long)ticks, what, why);
  exit(1);
}
#define MUST(call) ((call) == TRACKD_OK ? (void)0 : Fail(#call, trackd_last_error()))

static size_t SizeOf(char type) { return strchr("dQ", type) ? 8 : strchr("Ii", type) ? 4 : 1; }
static const void* DataOf(const Record* record) { return record + 1; }
static bool Is(const Record* record, const char* name) { return strcmp(record->name, name) == 0; }

static void* Find(const Field* fields, const Record* record, void* base) {
  for (; fields->name != NULL; ++fields) {
    if (Is(record, fields->name)) return (char*)base + fields->offset;
  }
  return NULL;
}

static void Compare(const char* name, char type, const void* ours, const void* theirs,
                    size_t count) {
  const size_t size = SizeOf(type);
  for (size_t i = 0; i < count; ++i, ++compared) {
    if (memcmp((const char*)ours + i * size, (const char*)theirs + i * size, size) == 0) continue;
    double off = INFINITY;
    if (type == 'd' && tolerance > 0) {
      const double a = ((const double*)ours)[i], b = ((const double*)theirs)[i];
      off = isnan(a) && isnan(b) ? 0 : fabs(a - b) / fmax(1, fabs(b));
    }
    if (off <= tolerance) {
      worst = fmax(worst, off);
    } else if (++differing <= 10) {
      fprintf(stderr, "tick %lu: %s[%lu] differs by %g\n", (unsigned long)ticks, name,
              (unsigned long)i, off);
    }
  }
}

static void CompareAnswer(const Record* record, const void* result) {
  const char* theirs = DataOf(record);
  if (Is(record, "answers.errors")) {
    if (answers.error_count != record->count) Fail(record->name, trackd_last_error());
    for (size_t i = 0; i < record->count; ++i)
      Compare(record->name, 'I', &errors[i].index, theirs + 4 * i, 1);
  } else if (Is(record, "answers.learned")) {
    for (size_t i = 0; i < kCars; ++i) {
      const double ours[2] = {learned[i].lateral_grip_mps2, learned[i].delay_s};
      Compare(record->name, 'd', ours, theirs + sizeof ours * i, 2);
    }
  } else if (Is(record, "answers.states")) {
    size_t size = 0;
    for (size_t i = 0; i < kCars; ++i) size += states[i].count;
    if (size != record->count) Fail(record->name, "they have another length");
    for (size_t i = 0; i < kCars && tolerance == 0; theirs += states[i++].count)
      Compare(record->name, 'B', states[i].data, theirs, states[i].count);
  } else {
    Compare(record->name, record->type, result, theirs, record->count);
  }
}

static void Tick(void) {
  batch.struct_size = sizeof batch;
  batch.drivers = (trackd_drivers){drivers, driver_count};
  batch.bodies.kinds = (trackd_body_kinds){kinds, kind_count};
  answers.struct_size = sizeof answers;
  const trackd_code code = trackd_drive_tick(drive, &batch, &answers);
  if (code != (answers.error_count > 0 ? TRACKD_CAR_ERRORS : TRACKD_OK))
    Fail("tick", trackd_last_error());
  for (size_t i = 0; i < expected_count; ++i) CompareAnswer(expected[i], results[i]);
  memset(&batch, 0, sizeof batch);
  memset(&answers, 0, sizeof answers);
  expected_count = 0;
  ++ticks;
}

static void Expect(const Record* record) {
  static uint64_t room[kMostColumns][kColumnBytes / 8];
  void* field = Find(kOutColumns, record, &answers);
  if (expected_count == kMostColumns || (field && record->count > kColumnBytes / 8))
    Fail(record->name, "there is no room for it");
  const trackd_bytes column = {room[expected_count], record->count};
  memset(room[expected_count], 0xAB, kColumnBytes);
  results[expected_count] = room[expected_count];
  expected[expected_count++] = record;
  if (field != NULL) {
    memcpy(field, &column, sizeof column);
  } else if (Is(record, "answers.errors")) {
    answers.errors = (trackd_out_errors)TRACKD_ARRAY(errors);
  } else if (Is(record, "answers.states")) {
    answers.states = (trackd_out_states)TRACKD_ARRAY(states);
  } else if (Is(record, "answers.learned")) {
    answers.learned = (trackd_out_vehicles)TRACKD_ARRAY(learned);
  } else {
    Fail(record->name, "trackd_answers has no such column");
  }
}

static void Give(const Record* record) {
  const trackd_bytes column = {DataOf(record), record->count};
  void* field;
  if ((field = Find(kInColumns, record, &batch)) != NULL) {
    memcpy(field, &column, sizeof column);
  } else if ((field = Find(kInValues, record, &batch)) != NULL) {
    memcpy(field, column.data, SizeOf(record->type));
    if (Is(record, "batch.straight_within_rad")) batch.straight_within_rad.has_value = true;
  } else if (Is(record, "batch.outputs")) {
    for (size_t i = 0; i < record->count; ++i) batch.outputs |= 1U << ((const int32_t*)column.data)[i];
  } else if (Is(record, "batch.frame")) {
    snprintf(frame, sizeof frame, "%.*s", (int)record->count, (const char*)column.data);
    batch.frame = frame;
  } else if (Is(record, "batch.states")) {
    batch.states = (trackd_states)TRACKD_ARRAY(states);
  } else {
    Fail(record->name, "trackd_batch has no such field");
  }
}

static void Enter(const Record* record) {
  const double* number = DataOf(record);
  if (record->count > kCars) Fail(record->name, "there are too many");
  *(record->name[0] == 'd' ? &driver_count : &kind_count) = record->count;
  for (size_t i = 0; i < record->count; ++i) {
    trackd_driver_style* style = &drivers[i].style;
    if (Is(record, "drivers.skill")) drivers[i].skill = number[i];
    if (Is(record, "drivers.style.aggression")) style->aggression = (trackd_optional){number[i], true};
    if (Is(record, "drivers.style.consistency")) style->consistency = (trackd_optional){number[i], true};
    if (Is(record, "drivers.style.mistakes_per_lap")) style->mistakes_per_lap = number[i];
    if (Is(record, "drivers.style.seed")) style->seed = ((const uint64_t*)DataOf(record))[i];
    if (Is(record, "kinds.behaviour")) kinds[i].behaviour = ((const int32_t*)DataOf(record))[i];
    if (Is(record, "kinds.trailers")) kinds[i].trailers = ((const uint32_t*)DataOf(record))[i];
  }
}

/* False if the record is about no spots. */
static bool CompareSpots(const Record* record) {
  const double* n = DataOf(record);
  trackd_spot spots[kCars] = {{.struct_size = sizeof(trackd_spot)}};
  if (Is(record, "grid")) {
    MUST(trackd_track_grid(track, NULL, spots, kCars));
    for (size_t i = 0; i < kCars; ++i) Compare("grid", 'd', &spots[i].pose, n + 7 * i, 7);
  } else if (Is(record, "respawn")) {
    const trackd_respawn_options lost = {.struct_size = sizeof lost, .position = {n[0], n[1], n[2]}};
    MUST(trackd_track_respawn(track, &lost, spots));
    Compare("respawn", 'd', &spots->pose, n + 3, 7);
  } else if (Is(record, "poses")) {
    for (size_t i = 0; i < record->count; i += 9) {
      const trackd_place place = {0, n[i], n[i + 1]};
      MUST(trackd_track_poses(track, NULL, &place, spots, 1));
      Compare("poses", 'd', &spots->pose, n + i + 2, 7);
    }
  } else {
    return false;
  }
  return true;
}

static void Play(const Record* record) {
  const double* n = DataOf(record);
  if (strncmp(record->name, "batch.", 6) == 0) {
    Give(record);
  } else if (strncmp(record->name, "answers.", 8) == 0) {
    Expect(record);
  } else if (Is(record, "tick")) {
    Tick();
  } else if (strncmp(record->name, "drivers.", 8) == 0 || strncmp(record->name, "kinds.", 6) == 0) {
    Enter(record);
  } else if (Is(record, "track")) {
    MUST(trackd_track_load(DataOf(record), record->count, NULL, &track));
    MUST(trackd_drive_create(track, NULL, &drive));
  } else if (Is(record, "set_weather")) {
    MUST(trackd_track_set_weather(track, n[0]));
  } else if (Is(record, "hold") || Is(record, "release")) {
    MUST(trackd_drive_hold(drive, DataOf(record), record->count, Is(record, "hold")));
  } else if (Is(record, "obstacle")) {
    const trackd_collider ball = {.struct_size = sizeof ball, .sphere_radius_m = n[4]};
    const trackd_body body = {.struct_size = sizeof body, .id = (uint64_t)n[0], .obstacle = true,
                              .pose.position = {n[1], n[2], n[3]}, .colliders = {&ball, 1}};
    MUST(trackd_drive_update_bodies(drive, &body, 1, NULL, 0));
  } else if (Is(record, "pit_call")) {
    pit_call = (trackd_pit_call){sizeof pit_call, (uint64_t)n[0], (uint64_t)n[1], TRACKD_SOME(n[2])};
    batch.pit_calls = (trackd_pit_calls){&pit_call, 1};
  } else if (!CompareSpots(record)) {
    Fail(record->name, "no such record is known");
  }
}

int main(int argc, char** argv) {
  static uint64_t words[8 << 20];
  FILE* file = argc == 2 || argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (file == NULL) Fail("usage", "replay RECORDING [TOLERANCE]");
  const size_t size = fread(words, 8, sizeof words / 8, file);
  if (!feof(file) || fclose(file) != 0) Fail(argv[1], "it cannot be read whole");
  if (argc == 3) tolerance = atof(argv[2]);
  for (size_t at = 0; at < size;) {
    const Record* record = (const Record*)&words[at];
    at += (sizeof(Record) + record->count * SizeOf(record->type) + 7) / 8;
    if (at > size) Fail(argv[1], "it is cut off");
    Play(record);
  }
  trackd_drive_free(drive);
  trackd_track_free(track);
  printf("%lu ticks: %lu of %lu values differ. The others are off by %g at most.\n",
         (unsigned long)ticks, (unsigned long)differing, (unsigned long)compared, worst);
  if (ticks == 0 || differing > 0) return 1;
  const Record* first = (const Record*)words;
  return TryBadInput(DataOf(first), first->count) > 0;
}
