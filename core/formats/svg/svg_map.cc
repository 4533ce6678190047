#include "core/formats/svg/svg_map.h"

#include "core/formats/base/reading.h"
#include "core/formats/base/writing.h"
#include "core/formats/svg/svg_canvas.h"
#include "core/formats/svg/svg_surfaces.h"
#include "core/geometry/frame.h"
#include "core/road/locate/road_sides.h"
#include "core/road/queries/path_laps.h"

namespace trackd {
namespace {

constexpr double kWidth = 1200;
constexpr double kMargin = 60;
constexpr double kLegendHeight = 70;
constexpr double kPlotHeight = 220;
constexpr int kShades = 24;
constexpr const char* kInk = "#333333";
constexpr std::array<const char*, kMaxNodes> kLineColours = {"#1f4e9c", "#d1600a", "#1b8a5a",
                                                             "#b0347c", "#6b6b6b"};

// From dark violet through green to yellow, evenly in lightness.
std::string ColourOf(int shade) {
  constexpr std::array<Vec3, 5> kStops = {
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {240, 200, 20}}};
  const double at = (shade + 0.5) / kShades * (kStops.size() - 1);
  const Vec3 rgb = Lerp(kStops.at(static_cast<size_t>(at)), kStops.at(static_cast<size_t>(at) + 1),
                        at - std::floor(at));
  return fmt::format("#{:02x}{:02x}{:02x}", static_cast<int>(rgb.x), static_cast<int>(rgb.y),
                     static_cast<int>(rgb.z));
}

// The largest of 1, 2 or 5 times a power of ten that is no more than `most`.
double RoundStep(double most) {
  const double power = std::pow(10, std::floor(std::log10(most)));
  return power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
}

struct Lap : PathLap {
  int line;
};

Box BoundsOf(const Road& road) {
  Box bounds;
  for (StepIndex step = 0; step < road.steps().size(); ++step) {
    for (const Vec3& corner : CornersAt(road, step, Boundary::kBarrier)) bounds.Add(corner);
  }
  return bounds;
}

class Map {
 public:
  Map(const Road& road, const Vehicle& vehicle) : road_(road), bounds_(BoundsOf(road)) {
    const RouteView route = RouteThrough(road, 0);
    for (const int line : LinesOf(road)) {
      for (PathLap& lap : DriveEveryPath(route, Envelope(route, vehicle, line),
                                         std::max(vehicle.length_m / 2, 1 / scale_))) {
        for (const LapPoint& point : lap.points) top_mps_ = std::max(top_mps_, point.speed_mps);
        laps_.push_back({std::move(lap), line});
      }
    }
  }

  std::string Draw(const std::string& vehicle) {
    const SvgSurfaces surfaces(road_, canvas_, [&](const Vec3& point) { return At(point); });
    surfaces.DrawEdges();
    DrawRoad();
    surfaces.DrawZones();
    DrawLines();
    surfaces.DrawZoneLabels();
    DrawLabels();
    DrawLegend(vehicle);
    surfaces.DrawKey({kMargin + 390, map_bottom_ + 10});
    DrawPlot();
    return canvas_.Finish();
  }

 private:
  Pixel At(const Vec3& point) const {
    return {kWidth / 2 + (point.x - bounds_.Centre().x) * scale_,
            kMargin + (bounds_.high.z - point.z) * scale_};
  }

  int ShadeOf(double speed_mps) const {
    return std::min(kShades - 1, static_cast<int>(speed_mps / top_mps_ * kShades));
  }

  void DrawRoad() {
    std::vector<std::vector<Pixel>> walls;
    canvas_.BeginGroup("road");
    for (const PathLayout& path : road_.paths()) {
      if (path.first == path.end) continue;
      std::array<std::vector<Pixel>, 2> sides;
      for (const size_t side : {0, 1}) {
        sides[side].push_back(At(road_.Corners(path.first_step)[side]));
        for (StepIndex step = path.first_step; step < path.end_step; ++step)
          sides[side].push_back(At(road_.Corners(step)[3 - side]));
        // A junction's walls lie across the road that it meets.
        walls.emplace_back(sides[side].begin() + (path.path->from != kNoInterface ? 1 : 0),
                           sides[side].end() - (path.path->rejoin != kNoInterface ? 1 : 0));
      }
      sides[0].insert(sides[0].end(), sides[1].rbegin(), sides[1].rend());
      canvas_.Fill(sides[0], path.path->ai_avoid ? "#f3e3d3" : "#e4e4e4");
    }
    canvas_.BeginGroup("walls");
    for (const std::vector<Pixel>& wall : walls) canvas_.Line(wall, kInk, 0.6);
  }

  void DrawLines() {
    const double width = std::clamp(road_.WidthM(0) * scale_ / 4, 2.5, 4.0);
    for (const Lap& lap : laps_) {
      if (lap.path == 0) canvas_.BeginGroup(fmt::format("line-{}", lap.line));
      std::vector<Pixel> run = {At(lap.points[0].point)};
      int shade = ShadeOf(lap.points[0].speed_mps);
      for (size_t i = 1; i < lap.points.size(); ++i) {
        run.push_back(At(lap.points[i].point));
        const bool shows = std::hypot(run.back().x - run[0].x, run.back().y - run[0].y) > 1;
        if (i + 1 < lap.points.size() && (ShadeOf(lap.points[i].speed_mps) == shade || !shows))
          continue;
        canvas_.Line(run, ColourOf(std::exchange(shade, ShadeOf(lap.points[i].speed_mps))), width);
        run = {run.back()};
      }
    }
  }

  void DrawLabels() {
    constexpr size_t kMostLabels = 50;
    canvas_.BeginGroup("labels");
    for (const PathLayout& path :
         road_.paths().first(std::min(kMostLabels, road_.paths().size()))) {
      if (path.first == path.end || path.path->name.empty()) continue;
      const Slot middle = (path.first + path.end) / 2;
      const Interface& iface = *road_.sections()[middle].iface;
      // On the side away from the rest of the track.
      const double side = Dot(iface.right(), iface.position - bounds_.Centre()) < 0 ? -1 : 1;
      const Vec3 out = iface.right() * side;
      const Pixel at = At(iface.position + out * (iface.width_m / 2 + 12 / scale_));
      canvas_.Text({at.x, at.y + 4}, path.path->name, out.x < 0 ? "end" : "start");
    }
    // The start line, and beside it an arrow that points the way.
    const Interface& start = *road_.sections()[0].iface;
    const Vec3 right = DirectionOr(Horizontal(start.right()), kRight) / scale_;
    const Vec3 ahead = Cross(right, kUp);
    const Vec3 reach = right * (start.width_m * scale_ / 2 + 6);
    const Vec3 arrow = start.position - reach - right * 8;
    canvas_.Line(std::array{At(start.position - reach), At(start.position + reach)}, "#c00000", 2);
    canvas_.Fill(std::array{At(arrow + right * 5), At(arrow - right * 5), At(arrow + ahead * 14)},
                 "#c00000");
  }

  void DrawLegend(const std::string& vehicle) {
    constexpr double kShadeWidth = 15;
    canvas_.BeginGroup("legend");
    const double y = map_bottom_ + 10;
    canvas_.Text({kMargin, y - 6}, fmt::format("Speed of {}, m/s", vehicle));
    for (int shade = 0; shade < kShades; ++shade) {
      const double x = kMargin + shade * kShadeWidth;
      canvas_.Fill(
          std::array<Pixel, 4>{
              {{x, y}, {x + kShadeWidth, y}, {x + kShadeWidth, y + 12}, {x, y + 12}}},
          ColourOf(shade));
    }
    const double step_mps = RoundStep(top_mps_ / 3);
    for (int i = 0; i * step_mps <= top_mps_; ++i)
      canvas_.Text({kMargin + i * step_mps / top_mps_ * kShades * kShadeWidth, y + 27},
                   fmt::format("{:g}", i * step_mps), "middle");
    const double bar_m = RoundStep(200 / scale_);
    const double end = kWidth - kMargin;
    canvas_.Line(
        std::array<Pixel, 4>{
            {{end - bar_m * scale_, y}, {end - bar_m * scale_, y + 8}, {end, y + 8}, {end, y}}},
        kInk, 1.5);
    canvas_.Text({end - bar_m * scale_ / 2, y + 27}, fmt::format("{:g} m", bar_m), "middle");
  }

  void DrawPlot() {
    canvas_.BeginGroup("plot");
    double length_m = 1e-3;
    for (const Lap& lap : laps_)
      length_m = std::max(length_m, lap.path == 0 ? lap.points.back().distance_m : 0);
    const double bottom = map_bottom_ + kLegendHeight + kPlotHeight;
    const auto at = [&](double distance_m, double speed_mps) {
      return Pixel{kMargin + distance_m / length_m * (kWidth - 2 * kMargin),
                   bottom - speed_mps / top_mps_ * (kPlotHeight - 20)};
    };
    const double step_mps = RoundStep(top_mps_ / 3);
    for (int i = 0; i * step_mps <= top_mps_; ++i) {
      canvas_.Line(std::array{at(0, i * step_mps), at(length_m, i * step_mps)}, "#d8d8d8", 1);
      canvas_.Text({kMargin - 8, at(0, i * step_mps).y + 4}, fmt::format("{:g}", i * step_mps),
                   "end");
    }
    const double step_m = RoundStep(length_m / 6);
    for (int i = 0; i * step_m <= length_m; ++i) {
      canvas_.Line(std::array{at(i * step_m, 0), at(i * step_m, top_mps_)}, "#d8d8d8", 1);
      canvas_.Text({at(i * step_m, 0).x, bottom + 18}, fmt::format("{:g}", i * step_m), "middle");
    }
    canvas_.Text({kWidth / 2, bottom + 40}, "Distance along the main path's line, m", "middle");
    canvas_.Text({kMargin, bottom - kPlotHeight + 8}, "Speed, m/s");
    double key_x = kMargin + 140;
    for (const Lap& lap : laps_) {
      if (lap.path != 0) continue;
      std::vector<Pixel> curve;
      curve.reserve(lap.points.size());
      for (const LapPoint& point : lap.points)
        curve.push_back(at(point.distance_m, point.speed_mps));
      canvas_.Line(curve, kLineColours.at(lap.line), 1.5);
      const double y = bottom - kPlotHeight + 8;
      canvas_.Line(std::array<Pixel, 2>{{{key_x, y - 4}, {key_x + 20, y - 4}}},
                   kLineColours.at(lap.line), 2);
      canvas_.Text({key_x + 26, y}, lap.time_s
                                        ? fmt::format("line {}: {:.2f} s", lap.line, *lap.time_s)
                                        : fmt::format("line {}: stops", lap.line));
      key_x += 180;
    }
  }

  const Road& road_;
  Box bounds_;
  // Pixels to a metre.
  double scale_ = std::min(kWidth - 2 * kMargin, 900.0) /
                  std::max({bounds_.high.x - bounds_.low.x, bounds_.high.z - bounds_.low.z, 1e-3});
  double map_bottom_ = std::ceil(2 * kMargin + (bounds_.high.z - bounds_.low.z) * scale_);
  SvgCanvas canvas_{kWidth, map_bottom_ + kLegendHeight + kPlotHeight + kMargin};
  std::vector<Lap> laps_;
  double top_mps_ = 1e-3;
};

}  // namespace

absl::StatusOr<ExportedTrack> WriteSvgMap(const Workspace& workspace,
                                          const ExportOptions& options) {
  RETURN_IF_ERROR(FindFrame(options.frame, "unity").status());
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(options.vehicle, workspace.vehicles));
  const Road road(InWorld(workspace.track));
  return ExportedTrack{Map(road, vehicle).Draw(options.vehicle.empty() ? "gt" : options.vehicle)};
}

}  // namespace trackd
