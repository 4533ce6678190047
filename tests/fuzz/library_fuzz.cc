#include "tests/fuzz/library_fuzz.h"

#include <array>
#include <cstdlib>

#include "client/c/trackd.h"
#include "core/base/state_bytes.h"
#include "core/ship/shipped_track.h"

namespace trackd {
namespace {

// A refusal must have a cause, and must not be the library's own fault.
bool Succeeds(trackd_code code) {
  if (code == TRACKD_OK) return true;
  if (code == TRACKD_INTERNAL || *trackd_last_reason() == 0 || *trackd_last_error() == 0)
    std::abort();
  return false;
}

// Two racers and a careful car ask for everything, from the grid.
void TickFromGrid(trackd_track* track, trackd_drive* drive, const char* vehicle, double from_s) {
  std::array<trackd_spot, 3> grid = {{{sizeof(trackd_spot)}}};
  if (!Succeeds(trackd_track_grid(track, nullptr, grid.data(), grid.size()))) return;
  const std::array positions = {grid[0].pose.position, grid[1].pose.position,
                                grid[2].pose.position};
  const std::array forwards = {grid[0].forward, grid[1].forward, grid[2].forward};
  const std::array<std::uint64_t, 3> ids = {1, 2, 3};
  const std::array<double, 3> speeds_mps = {5, 9, 2};
  const std::array<std::int32_t, 3> indexes = {0, 0, 1};
  const std::array<trackd_body_kind, 2> kinds = {
      {{sizeof(trackd_body_kind), TRACKD_BEHAVIOUR_RACING}, {.trailers = 1}}};
  const trackd_driver driver{sizeof(driver), vehicle};
  trackd_batch batch{.struct_size = sizeof(batch),
                     .positions = {&positions[0].x, 9},
                     .ids = {ids.data(), 3},
                     .outputs = (TRACKD_OUTPUT_RACECRAFT << 1) - 2,
                     .drivers = {&driver, 1},
                     .forwards = {&forwards[0].x, 9},
                     .preview = {20, 3},
                     .bodies = {{kinds.data(), 2}, {indexes.data(), 3}, {speeds_mps.data(), 3}}};
  trackd_answers answers{sizeof(answers)};
  for (int tick = 0; tick < 3; ++tick) {
    batch.time_s = from_s + (tick * 0.02);
    Succeeds(trackd_drive_tick(drive, &batch, &answers));
  }
}

trackd_track* SeedTrack() {
  static trackd_track* const track = [] {
    const std::string file = ShippedTrackSeeds()[0];
    trackd_track* loaded = nullptr;
    if (trackd_track_load(file.data(), file.size(), nullptr, &loaded) != TRACKD_OK) std::abort();
    return loaded;
  }();
  return track;
}

}  // namespace

void FuzzShippedTrack(std::string_view input) {
  std::string file(input);
  ResealShippedTrack(file);
  const trackd_track_options options{sizeof(options), file.size() % 2 == 0 ? "godot" : nullptr};
  trackd_track* track = nullptr;
  if (!Succeeds(trackd_track_load(file.data(), file.size(), &options, &track))) return;
  trackd_drive* drive = nullptr;
  if (!Succeeds(trackd_drive_create(track, nullptr, &drive))) std::abort();
  TickFromGrid(track, drive, "own", 0);
  const trackd_respawn_options lost{.struct_size = sizeof(lost), .position = {30, 0, 9}};
  trackd_spot spot{sizeof(spot)};
  Succeeds(trackd_track_respawn(track, &lost, &spot));
  size_t count = 0;
  Succeeds(trackd_track_list_switches(track, nullptr, 0, &count));
  Succeeds(trackd_track_set_weather(track, 0.5));
  trackd_drive_free(drive);
  trackd_track_free(track);
}

std::vector<std::string> ShippedTrackSeeds() {
  Workspace workspace;
  Track& track = workspace.track;
  const auto add = [&](Path path, std::initializer_list<Vec3> points) {
    path.id = track.NewPathId();
    track.PutPath(path);
    InterfaceId previous = kNoInterface;
    for (const Vec3& point : points) {
      Interface iface{.id = track.NewInterfaceId(), .position = point, .nodes = {{}}};
      iface.rotation = LookAlong(Cross(kUp, point - Vec3{30, 0, 30}));
      if (previous == kNoInterface) iface.SetEdges({Edge{1}, Edge{.runoff_m = 2}});
      track.Insert(path.id, std::exchange(previous, iface.id), iface);
    }
  };
  add({.closed = true}, {{0, 0, 0}, {0, 0, 60}, {60, 0, 60}, {60, 0, 0}});
  add({.from = InterfaceId{1}, .rejoin = InterfaceId{2}}, {{-15, 0, 30}});
  track.WriteZones(std::array{
      Zone{track.NewZoneId(), "wet", Zone::Kind::kSurface, InterfaceId{1}, InterfaceId{2}},
      Zone{track.NewZoneId(), "two", Zone::Kind::kSector, InterfaceId{2}, InterfaceId{3}}});
  Vehicle& own = workspace.vehicles["own"] = *FindVehicle("");
  own.engine_curve = Shared(EngineCurve{{0, 30}, {5, 2}});
  const PatchSource ground = [](absl::FunctionRef<void(const GroundPatch&)> take) {
    take({0, {}, {{-99, 0, -99}, {-99, 0, 300}, {300, 0, -99}}, {{0, 1, 2}}});
  };
  return {WriteShippedTrack(workspace, ground), WriteShippedTrack(workspace)};
}

void FuzzSavedDrive(std::string_view input) {
  std::string saved(input);
  Seal(saved);
  trackd_drive* drive = nullptr;
  if (!Succeeds(trackd_drive_create(SeedTrack(), nullptr, &drive))) std::abort();
  if (Succeeds(trackd_drive_restore(drive, saved.data(), saved.size())))
    TickFromGrid(SeedTrack(), drive, nullptr, 0.06);
  trackd_drive_free(drive);
}

std::vector<std::string> SavedDriveSeeds() {
  trackd_drive* drive = nullptr;
  if (!Succeeds(trackd_drive_create(SeedTrack(), nullptr, &drive))) std::abort();
  TickFromGrid(SeedTrack(), drive, nullptr, 0);
  std::string saved(1 << 16, '\0');
  size_t size = 0;
  if (!Succeeds(trackd_drive_save(drive, saved.data(), saved.size(), &size))) std::abort();
  trackd_drive_free(drive);
  return {saved.substr(0, size - kSealBytes)};
}

}  // namespace trackd
