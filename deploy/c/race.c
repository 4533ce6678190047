/* Races eight cars for two laps, with no server: ./race FILE.trackd */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <trackd.h>

enum { N = 8 };
#define TRY(call) if ((call) != TRACKD_OK) return fprintf(stderr, "%s\n", trackd_last_error()), 1

int main(int argc, char** argv) {
  static char bytes[64 << 20];
  FILE* file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) return fprintf(stderr, "usage: race FILE.trackd\n"), 2;
  trackd_track* track;
  trackd_drive* drive;
  trackd_spot grid[N] = {{.struct_size = sizeof(trackd_spot)}};
  TRY(trackd_track_load(bytes, fread(bytes, 1, sizeof bytes, file), NULL, &track));
  TRY(trackd_drive_create(track, NULL, &drive));
  TRY(trackd_track_grid(track, NULL, grid, N));

  trackd_vec3 at[N], facing[N];
  double speed[N] = {0}, wheel[N], throttle[N], brake[N], height[N], best[N], dt = 0.02;
  uint64_t ids[N];
  uint32_t laps[N], place[N], done = 0;
  for (int i = 0; i < N; ++i) at[i] = grid[i].pose.position, facing[i] = grid[i].forward, ids[i] = i + 1;
  trackd_body_kind racer = {.struct_size = sizeof racer, .behaviour = TRACKD_BEHAVIOUR_RACING};
  trackd_batch cars = {.struct_size = sizeof cars, .ids = TRACKD_ARRAY(ids),
                       .positions = {&at->x, 3 * N}, .forwards = {&facing->x, 3 * N},
                       .bodies = {.kinds = {&racer, 1}, .speeds_mps = TRACKD_ARRAY(speed)}};
  trackd_answers answers = {.struct_size = sizeof answers, .wheel_angle_rad = TRACKD_ARRAY(wheel),
                            .throttle = TRACKD_ARRAY(throttle), .brake = TRACKD_ARRAY(brake),
                            .height_m = TRACKD_ARRAY(height), .laps = TRACKD_ARRAY(laps),
                            .best_lap_s = TRACKD_ARRAY(best), .race_places = TRACKD_ARRAY(place)};
  for (; done < N && cars.time_s < 1800; cars.time_s += dt) {
    TRY(trackd_drive_tick(drive, &cars, &answers));
    for (int i = done = 0; i < N; done += laps[i++] >= 2) { /* Your physics goes here. */
      double v = speed[i], most = 12 / fmax(v, 1), turn = v * tan(wheel[i]) / 2.7;
      double yaw = atan2(facing[i].x, facing[i].z) + fmax(-most, fmin(most, turn)) * dt;
      speed[i] = fmax(0, v + (throttle[i] * fmin(5.3, 190 / fmax(v, 1)) - brake[i] * 12) * dt);
      facing[i] = (trackd_vec3){sin(yaw), 0, cos(yaw)};
      at[i].x += facing[i].x * v * dt, at[i].y -= height[i], at[i].z += facing[i].z * v * dt;
    }
  }
  for (int i = 0; i < N; ++i) printf("car %d: place %u, best lap %.2f s\n", i + 1, place[i], best[i]);
  trackd_drive_free(drive);
  trackd_track_free(track);
  return fclose(file) != 0 || done < N;
}
