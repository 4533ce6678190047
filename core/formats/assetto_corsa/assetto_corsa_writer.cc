#include "absl/strings/ascii.h"
#include "core/base/text.h"
#include "core/formats/assetto_corsa/assetto_corsa.h"
#include "core/formats/base/bytes.h"
#include "core/formats/base/file_frame.h"
#include "core/formats/base/reading.h"
#include "core/formats/base/writing.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// Whether "pit" is a word of the name, as in "Pit lane", "pit_2", "mainPits" or "pitlane".
bool NamesPitLane(std::string_view name) {
  std::string words;
  char previous = ' ';
  for (const char c : name) {
    if (absl::ascii_islower(previous) && absl::ascii_isupper(c)) words += ' ';
    words += absl::ascii_isalpha(c) || !absl::ascii_isascii(c) ? absl::ascii_tolower(c) : ' ';
    previous = c;
  }
  return std::ranges::any_of(WordsOf(words), [](std::string_view word) {
    return word == "pit" || word == "pits" || word == "pitlane" || word == "pitroad";
  });
}

// Of the paths that are named so, the first that bots avoid, or else the first.
std::optional<std::uint32_t> FindPitLane(const Road& road) {
  std::optional<std::uint32_t> found;
  for (std::uint32_t index = 1; index < road.paths().size(); ++index) {
    const PathLayout& path = road.paths()[index];
    if (path.end - path.first < 2 || !NamesPitLane(path.path->name)) continue;
    if (path.path->ai_avoid) return index;
    if (!found) found = index;
  }
  return found;
}

std::string LaneBytes(const Road& road, std::uint32_t path, const Vehicle& vehicle, int line,
                      const Frame& frame, std::vector<std::string>& notes) {
  // A lane is closed if its ends are near each other. The margin is for single precision.
  const EdgeRows edges = RowsOf(road, path, line, true, 0.99 * ai_spline::kLongestClosingM);
  NoteStraying(edges, path == 0 ? "skew" : "skew in the pit lane", notes);
  const RouteView route_view = RouteThrough(road, path);
  const std::vector<LapPoint> lap =
      DriveLap(route_view, Envelope(route_view, vehicle, line), edges.places);
  const size_t count = edges.rows.size();
  const double unit = frame.units_per_m;

  std::string bytes;
  AppendAs<std::int32_t>(bytes, ai_spline::kVersion, count, std::min(LapTimeS(lap) * 1000, 1e9), 0);
  for (size_t i = 0; i < count; ++i) {
    const Vec3 p = frame.FromWire(edges.left_kerbs ? edges.rows[i].point : lap[i].point);
    AppendAs<float>(bytes, p.x, p.y, p.z, lap[i].distance_m * unit);
    AppendAs<std::int32_t>(bytes, i);
  }
  AppendAs<std::int32_t>(bytes, count);
  for (size_t i = 0; i < count; ++i) {
    const LapPoint& at = lap[i];
    const Interface section = InterfaceOfRow(edges.rows, i, road.paths()[path].path->closed);
    const Vec3 normal = frame.AxesFromWire(section.up());
    const Vec3 forward = frame.AxesFromWire(section.look());
    const double push_mps2 = at.acceleration_mps2 + DragMps2(vehicle, Square(at.speed_mps));
    // Readers take camber * direction for the roll, which is positive where the right is higher.
    const double direction = at.curvature_per_m < 0 ? 1 : -1;
    const double roll_rad = std::asin(std::clamp(section.right().y, -1.0, 1.0));
    constexpr double kStraightRadiusM = 10'000;
    AppendAs<float>(bytes, at.speed_mps, std::clamp(push_mps2 / vehicle.drive_mps2, 0.0, 1.0),
                    std::clamp(-push_mps2 / vehicle.braking_mps2, 0.0, 1.0), 0,
                    unit / std::max(std::abs(at.curvature_per_m), 1 / kStraightRadiusM),
                    edges.rows[i].left_m * unit, edges.rows[i].right_m * unit, roll_rad * direction,
                    direction);
    AppendAs<float>(bytes, normal.x, normal.y, normal.z,
                    (lap[std::min(i + 1, lap.size() - 1)].distance_m - at.distance_m) * unit,
                    forward.x, forward.y, forward.z, 0, section.look().y);
  }
  AppendAs<std::int32_t>(bytes, 0);  // No look-up grid.
  return bytes;
}

}  // namespace

absl::StatusOr<ExportedTrack> WriteAssettoCorsa(const Workspace& workspace,
                                                const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame placed, FrameOf(workspace, options, "gltf"));
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(options.vehicle, workspace.vehicles));
  const Road road(InWorld(workspace.track));
  const PathLayout& main = road.paths()[0];
  if (main.end - main.first < 2)
    return Error(reason::kEmptyTrack, "the main path has one interface, and a lane needs two");
  ExportedTrack exported;
  const Frame frame = FromOrigin(placed, exported.notes);
  exported.bytes = LaneBytes(road, 0, vehicle, options.line, frame, exported.notes);
  if (const std::optional<std::uint32_t> pit = FindPitLane(road)) {
    exported.side_files.push_back(
        {kPitLaneFile, LaneBytes(road, *pit, vehicle, options.line, frame, exported.notes)});
  }
  NoteLosses(road, {.paths = 1 + exported.side_files.size()}, exported.notes);
  const double gap_m = Distance(road.LinePoint(main.first, options.line),
                                road.LinePoint(main.end - 1, options.line));
  if (!main.path->closed && gap_m <= ai_spline::kLongestClosingM) {
    exported.notes.push_back(
        fmt::format("warning: the format takes a track to be closed if its ends are within 20 m; "
                    "these are {:.1f} m apart, so import it with --open",
                    gap_m));
  }
  return exported;
}

}  // namespace trackd
