#include "core/race/timing/sectors.h"

#include <algorithm>
#include <cmath>

#include "core/base/state_bytes.h"

namespace trackd {

void Sectors::Read(const Road& road) {
  const PathLayout& main = road.paths()[0];
  starts_.assign(1, 0);
  signature_ = 0;
  for (const Zone& zone : road.track().zones()) {
    if (zone.kind != Zone::Kind::kSector) continue;
    const Section& first = road.sections()[road.SlotOf(zone.first)];
    if (first.path != 0) continue;
    if (first.station_m < main.length_m) starts_.push_back(first.station_m / main.length_m);
    signature_ += Number(zone.first) * Number(zone.first) * 0x9E3779B97F4A7C15U;
  }
  if (signature_ == 0) starts_ = {0, 1.0 / 3, 2.0 / 3};
  std::ranges::sort(starts_);
  const auto distinct = std::ranges::unique(starts_).begin() - starts_.begin();
  starts_.resize(std::min<size_t>(distinct, kMaxSectors));
}

std::int64_t Sectors::At(double turns, bool reversed) const {
  const double lap = std::floor(turns);
  std::int64_t index = 0;
  while (index + 1 < std::ssize(starts_) && lap + ShareAtStartOf(index + 1, reversed) <= turns)
    ++index;
  return static_cast<std::int64_t>(lap) * std::ssize(starts_) + index;
}

double Sectors::StartOf(std::int64_t sector, bool reversed) const {
  const std::int64_t sectors = std::ssize(starts_);
  const std::int64_t index = (sector % sectors + sectors) % sectors;
  const std::int64_t lap = (sector - index) / sectors;
  return static_cast<double>(lap) + ShareAtStartOf(index, reversed);
}

std::uint32_t Sectors::IndexOf(const Progress& progress, bool on_loop) const {
  const std::int64_t sectors = std::ssize(starts_);
  const std::int64_t sector = At(progress.turns, progress.reversed);
  return static_cast<std::uint32_t>(on_loop ? (sector % sectors + sectors) % sectors
                                            : std::clamp<std::int64_t>(sector, 0, sectors - 1));
}

void SectorTimes::CopyFrom(const SectorTimes& other) {
  count = other.count;
  std::ranges::copy(other.Last(), last_s.begin());
  std::ranges::copy(other.Best(), best_s.begin());
}

void SectorTimer::Note(const Sectors& sectors, const Progress& progress, bool fresh, bool cut) {
  const bool reversed = progress.reversed;
  if (fresh || clock_.signature != sectors.signature() || times_.count != sectors.count() ||
      std::abs(progress.turns - clock_.turns) > 1) {
    clock_ = {.signature = sectors.signature(), .sector = sectors.At(progress.turns, reversed)};
    if (progress.lap_is_whole && clock_.sector % static_cast<std::int64_t>(sectors.count()) == 0)
      clock_.began_s = progress.lap_began_s;
    times_.count = sectors.count();
    times_.last_s.fill(kNoValue);
    times_.best_s.fill(kNoValue);
  }
  for (size_t crossed = 0; crossed < times_.count; ++crossed) {
    const double line = sectors.StartOf(clock_.sector + 1, reversed);
    if (progress.turns < line) break;
    const double share =
        progress.turns > clock_.turns ? (line - clock_.turns) / (progress.turns - clock_.turns) : 1;
    const double ended_s = std::lerp(clock_.time_s, progress.time_s, std::clamp(share, 0.0, 1.0));
    const double time_s = ended_s - std::exchange(clock_.began_s, ended_s);
    const std::int64_t sector = clock_.sector++;
    // On the way from the grid to the line, nothing is timed.
    if (std::isnan(time_s) || sector < 0) continue;
    const size_t index = static_cast<size_t>(sector) % times_.count;
    clock_.latest_s = times_.last_s[index] = time_s;
    const bool of_last_lap = static_cast<size_t>(sector) / times_.count < progress.laps;
    if (!(of_last_lap ? progress.last_lap_was_cut : cut))
      times_.best_s[index] = std::fmin(times_.best_s[index], time_s);
  }
  clock_.turns = progress.turns;
  clock_.time_s = progress.time_s;
}

void SectorTimer::Save(std::string& bytes) const {
  static_assert(kMaxSavedBytes == sizeof(Clock) + 1 + 2 * sizeof(double) * kMaxSectors);
  for (size_t i = 0; i < times_.count; ++i) {
    AppendBytes(times_.last_s[i], bytes);
    AppendBytes(times_.best_s[i], bytes);
  }
  AppendBytes(static_cast<std::uint8_t>(times_.count), bytes);
  AppendBytes(clock_, bytes);
}

bool SectorTimer::Restore(std::string_view& bytes) {
  constexpr std::int64_t kMostSectorsDriven = std::int64_t{1} << 40;
  std::uint8_t count = 0;
  if (!TakeLast(bytes, clock_) || !TakeLast(bytes, count) || count > kMaxSectors) return false;
  times_.count = count;
  for (size_t i = count; i-- > 0;) {
    if (!TakeLast(bytes, times_.best_s[i]) || !TakeLast(bytes, times_.last_s[i])) return false;
  }
  return clock_.sector > -kMostSectorsDriven && clock_.sector < kMostSectorsDriven &&
         std::isfinite(clock_.turns) && std::isfinite(clock_.time_s);
}

}  // namespace trackd
