// offline <TRACK >LINE.csv: optimises a track file's race line, with no server.
#include <trackd/core.h>

#include <iostream>
#include <sstream>

namespace {

absl::Status Run(const std::string& file) {
  const trackd::World no_meshes;
  trackd::TrackManager manager;
  const auto imported = trackd::ImportTrack(file, {});
  if (!imported.ok()) return imported.status();
  if (const auto commit = manager.Apply({imported->edit}, no_meshes); !commit.ok())
    return commit.status();

  const auto vehicle = trackd::FindVehicle("gt");
  if (!vehicle.ok()) return vehicle.status();
  const trackd::Guide before(manager.workspace().track);
  const auto optimized = trackd::Optimize(before.road(), {.vehicle = *vehicle});
  if (!optimized.ok()) return optimized.status();
  if (const auto commit = manager.Apply(optimized->edits, no_meshes); !commit.ok())
    return commit.status();

  const trackd::Guide after(manager.workspace().track);
  const auto answer = after.Answer({}, {.position = {0, 0, 0}, .profile = {.vehicle = *vehicle}});
  if (!answer.ok()) return answer.status();
  std::cerr << "a lap takes " << optimized->results[0].lap_time_s << " s, passing the origin at "
            << answer->target_speed_mps << " m/s\n";

  const auto line = trackd::ExportTrack(manager.workspace(), {.format = "raceline-csv"});
  if (!line.ok()) return line.status();
  std::cout << line->bytes;
  return absl::OkStatus();
}

}  // namespace

int main() {
  std::ostringstream file;
  file << std::cin.rdbuf();
  const absl::Status status = Run(file.str());
  if (status.ok()) return 0;
  std::cerr << "offline: " << trackd::MessageOf(status) << '\n';
  return 1;
}
