#include "core/errors/errors.h"
#include "core/formats/centerline_csv.h"
#include "core/formats/centerline_rows.h"
#include "core/geometry/frame.h"

namespace trackd {
namespace {

// Rounds away the noise of converting there and back, and any minus sign of zero.
double Tidy(double value) { return std::round(value * 1e9) / 1e9 + 0.0; }

std::vector<std::string> Losses(const Track& track, std::span<const Interface> interfaces,
                                std::span<const CenterlineRow> rows) {
  const Path& path = track.paths().begin()->second.path;
  std::vector<std::string> notes;
  if (track.paths().size() > 1) {
    notes.push_back(
        fmt::format("only the main path is written, not the other {}", track.paths().size() - 1));
  }
  double moved_m = 0;
  bool extras = path.speed_limit_mps.has_value();
  for (size_t i = 0; i < rows.size(); ++i) {
    const Interface& kept = interfaces[i];
    const Interface read = InterfaceOfRow(rows, i, path.closed);
    moved_m = std::max({moved_m, Distance(kept.PointAt(0), read.PointAt(0)),
                        Distance(kept.PointAt(1), read.PointAt(1))});
    extras = extras || kept.nodes.size() > 1 || kept.radius_m || !kept.attributes.map().empty() ||
             (!kept.nodes.empty() &&
              (kept.nodes[0].max_speed_mps || !kept.nodes[0].attributes.map().empty()));
  }
  if (moved_m > 1e-3) {
    notes.push_back(
        fmt::format("the format has no skew or banking: walls move by up to {:.3f} m", moved_m));
  }
  if (extras) notes.emplace_back("the format has no speeds, radii, attributes or further lines");
  if (LooksClosed(rows) != path.closed) {
    notes.push_back(
        fmt::format("the format cannot say that the track is {0}, and it does not look "
                    "so; import it with --{0}",
                    path.closed ? "closed" : "open"));
  }
  return notes;
}

}  // namespace

absl::StatusOr<ExportedTrack> WriteCenterlineCsv(const Track& track, const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FindFrame(options.frame, "ros"));
  if (track.paths().empty() || track.paths().begin()->second.first == kNoInterface) {
    return Error(reason::kEmptyTrack,
                 "the main path has no interfaces, so there is no centre line to export");
  }
  std::vector<Interface> interfaces;
  std::vector<CenterlineRow> rows;
  bool flat = true;
  track.ForEachIn(track.paths().begin()->second, [&](const Link& link) {
    const Interface& interface = interfaces.emplace_back(InWorld(link.interface, track.pose()));
    const double t = interface.MatchingT(options.line);
    rows.push_back({interface.PointAt(t), (1 - t) * interface.width_m, t * interface.width_m});
    flat = flat && Tidy(rows.back().point.y) == 0;
  });

  ExportedTrack exported{.notes = Losses(track, interfaces, rows)};
  const char* axes = !flat ? "x_{0},y_{0},z_{0}" : frame.z_is_up() ? "x_{0},y_{0}" : "x_{0},z_{0}";
  exported.bytes =
      fmt::format(fmt::runtime(std::string("# ") + axes + ",w_tr_right_{0},w_tr_left_{0}\n"),
                  frame.units_per_m == 1 ? "m" : "cm");
  for (const CenterlineRow& row : rows) {
    const Vec3 p = frame.FromWire(row.point);
    exported.bytes += flat ? fmt::format("{},{}", Tidy(p.x), Tidy(frame.z_is_up() ? p.y : p.z))
                           : fmt::format("{},{},{}", Tidy(p.x), Tidy(p.y), Tidy(p.z));
    exported.bytes += fmt::format(",{},{}\n", Tidy(row.right_m * frame.units_per_m),
                                  Tidy(row.left_m * frame.units_per_m));
  }
  return exported;
}

}  // namespace trackd
