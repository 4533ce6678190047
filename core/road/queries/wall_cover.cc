#include "core/road/queries/wall_cover.h"

#include <optional>
#include <set>
#include <tuple>

#include "core/geometry/slabs.h"

namespace trackd {
namespace {

// From the wall to each line: well above rounding, so that walls that coincide both stand.
constexpr double kAsideM = 1e-7;

// Shorter pieces and gaps come of the lines' not being quite on the wall.
constexpr double kShortestM = 1e-5;

// A wall that is cut runs on by this much, so that it still meets the next in single precision.
constexpr double kOverlapM = 1e-3;

}  // namespace

bool WallCover::Start(const Vec3& from, const Vec3& to, const Vec3& up, double level_m,
                      double height_m) {
  const double rise_m = Dot(to - from, up);
  const Vec3 run = to - from - up * rise_m;
  length_m_ = Length(run);
  if (length_m_ < 1e-9) return false;
  axes_ = {from, Cross(up, run / length_m_), up, run / length_m_};
  slope_ = rise_m / length_m_;
  level_m_ = level_m;
  height_m_ = height_m;
  edges_.clear();
  changes_.clear();
  return true;
}

void WallCover::Add(std::uint32_t step, const std::array<Vec3, 4>& corners) {
  std::array<Vec3, 4> local;
  Box bounds;
  for (size_t i = 0; i < corners.size(); ++i) {
    local[i] = axes_.ToLocal(corners[i]);
    local[i].y -= local[i].z * slope_;
    bounds.Add(local[i]);
  }
  if (bounds.low.x > kAsideM || bounds.high.x < -kAsideM || bounds.low.z > length_m_ ||
      bounds.high.z < 0) {
    return;
  }
  for (const Line line : {Line::kLeft, Line::kRight}) {
    AddTriangle(step, line, {local[0], local[1], local[2]});
    AddTriangle(step, line, {local[0], local[2], local[3]});
  }
}

void WallCover::AddTriangle(std::uint32_t step, Line line, const std::array<Vec3, 3>& corners) {
  const double x = line == Line::kLeft ? -kAsideM : kAsideM;
  // Where its outline crosses the line leftwards and rightwards. Two triangles get the same bits
  // for the edge that they share, as each measures from its left end.
  std::array<Vec3, 2> ends;
  for (size_t i = 0; i < 3; ++i) {
    const Vec3& a = corners[i];
    const Vec3& b = corners[(i + 1) % 3];
    if ((a.x > x) == (b.x > x)) continue;
    const Vec3& left = a.x > x ? b : a;
    const Vec3& right = a.x > x ? a : b;
    ends[a.x > x ? 0 : 1] = Lerp(left, right, (x - left.x) / (right.x - left.x));
  }
  if (ends[0].z == ends[1].z) return;

  // The part of the crossing that is alongside the wall, and between these heights.
  const auto between = [&](double low_m, double high_m) -> std::optional<std::array<Vec3, 2>> {
    const Box box{{-kInfinity, low_m, 0}, {kInfinity, high_m, length_m_}};
    const auto [enter, leave] = StretchIn(box, ends[0], ends[1] - ends[0]);
    if (enter >= std::min(leave, 1.0)) return std::nullopt;
    return std::array{Lerp(ends[0], ends[1], enter),
                      leave >= 1 ? ends[1] : Lerp(ends[0], ends[1], leave)};
  };
  if (const auto level = between(-level_m_, level_m_)) {
    edges_.push_back({line, step, (*level)[0].z, 1});
    edges_.push_back({line, step, (*level)[1].z, -1});
  }
  if (const auto over = between(level_m_, height_m_)) {
    const auto& [a, b] = *over;
    if (a.z == b.z) return;
    changes_.push_back({std::min(a.z, b.z), line, 1, std::min(a.y, b.y)});
    changes_.push_back({std::max(a.z, b.z), line, -1, std::min(a.y, b.y)});
  }
}

void WallCover::TurnEdgesIntoChanges() {
  std::sort(edges_.begin(), edges_.end(), [](const Edge& a, const Edge& b) {
    return std::tie(a.line, a.step, a.along_m) < std::tie(b.line, b.step, b.along_m);
  });
  // It is back at zero after the edges of each line and step.
  int winding = 0;
  for (const Edge& edge : edges_) {
    if (winding == 0) changes_.push_back({edge.along_m, edge.line, 1});
    winding += edge.winding;
    if (winding == 0) changes_.push_back({edge.along_m, edge.line, -1});
  }
}

void WallCover::Stand(double from_m, double to_m, double ceiling_m) {
  if (to_m <= from_m) return;
  const Piece piece{from_m / length_m_, to_m / length_m_, ceiling_m};
  if (!pieces_.empty() && pieces_.back().ceiling_m == ceiling_m &&
      (piece.from - pieces_.back().to) * length_m_ < kShortestM) {
    pieces_.back().to = piece.to;
  } else {
    pieces_.push_back(piece);
  }
}

const std::vector<WallCover::Piece>& WallCover::Finish() {
  TurnEdgesIntoChanges();
  std::sort(changes_.begin(), changes_.end(),
            [](const Change& a, const Change& b) { return a.along_m < b.along_m; });
  pieces_.clear();
  int left = 0;
  int right = 0;
  std::multiset<double> ceilings_m;
  double from_m = 0;
  const auto advance = [&](double to_m) {
    if (left <= 0 || right <= 0)
      Stand(from_m, to_m, ceilings_m.empty() ? kInfinity : *ceilings_m.begin());
    from_m = to_m;
  };
  for (const Change& change : changes_) {
    advance(change.along_m);
    if (change.ceiling_m == kInfinity) {
      (change.line == Line::kLeft ? left : right) += change.count;
    } else if (change.count > 0) {
      ceilings_m.insert(change.ceiling_m);
    } else {
      ceilings_m.erase(ceilings_m.find(change.ceiling_m));
    }
  }
  advance(length_m_);
  std::erase_if(pieces_, [&](const Piece& piece) {
    return piece.to - piece.from < std::min(kShortestM / length_m_, 0.5);
  });
  for (Piece& piece : pieces_) {
    piece.from = std::max(0.0, piece.from - kOverlapM / length_m_);
    piece.to = std::min(1.0, piece.to + kOverlapM / length_m_);
  }
  return pieces_;
}

}  // namespace trackd
