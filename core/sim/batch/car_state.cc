// The layout: the format, a bit for each part that is there, the hint, the progress, and then each
// of those parts with its size.
#include "core/sim/batch/car_state.h"

#include <array>
#include <cstring>

#include "core/base/byte_reader.h"
#include "core/base/errors.h"
#include "core/traffic/bodies/saved_state.h"

namespace trackd {
namespace {

constexpr std::array kProgressFlags{
    &Progress::seen,       &Progress::reversed,         &Progress::lap_is_whole,
    &Progress::lap_is_cut, &Progress::last_lap_was_cut, &Progress::going_back,
    &Progress::wrong_way};
constexpr std::array kOpaqueParts{&CarState::driver, &CarState::race, &CarState::racer};
constexpr unsigned kBodyPart = 1U << kOpaqueParts.size();

template <typename State, typename Visitor>
void ForEachNumberOf(State& state, const Visitor& visit) {
  auto& p = state.progress;
  const auto each = [&](auto&... numbers) { (visit(numbers), ...); };
  each(state.hint, p.turns, p.crossings, p.start, p.lap_length_m, p.time_s, p.furthest_turns,
       p.lap_began_s, p.last_lap_s, p.best_lap_s, p.laps, p.moves);
}

bool ReadCarState(std::string_view bytes, CarState& state) {
  ByteReader reader(bytes);
  char format = 0;
  std::uint8_t parts = 0;
  std::uint8_t flags = 0;
  reader.Read(format);
  reader.Read(parts);
  reader.Read(flags);
  if (format != kCarStateFormat || parts >= 2 * kBodyPart) return false;
  for (size_t bit = 0; bit < kProgressFlags.size(); ++bit)
    state.progress.*kProgressFlags[bit] = (flags & (1U << bit)) != 0;
  ForEachNumberOf(state, [&](auto& number) { reader.Read(number); });
  for (size_t bit = 0; bit < kOpaqueParts.size(); ++bit)
    state.*kOpaqueParts[bit] = (parts & (1U << bit)) != 0 ? reader.ReadSized() : "";
  if ((parts & kBodyPart) == 0) {
    state.body.reset();
  } else if (!Restore(reader.ReadSized(), state.body ? *state.body : state.body.emplace())) {
    return false;
  }
  return reader.ok() && reader.at_end() && state.progress.IsSound();
}

}  // namespace

void SaveCarState(const CarState& state, std::string& bytes) {
  unsigned parts = state.body ? kBodyPart : 0;
  for (size_t bit = 0; bit < kOpaqueParts.size(); ++bit)
    parts |= (state.*kOpaqueParts[bit]).empty() ? 0 : 1U << bit;
  unsigned flags = 0;
  for (size_t bit = 0; bit < kProgressFlags.size(); ++bit)
    flags |= state.progress.*kProgressFlags[bit] ? 1U << bit : 0;
  bytes.assign({kCarStateFormat, static_cast<char>(parts), static_cast<char>(flags)});
  bytes.reserve(kPlainCarStateBytes);
  ForEachNumberOf(state, [&](const auto& number) { AppendBytes(number, bytes); });
  for (const auto part : kOpaqueParts) {
    if (!(state.*part).empty()) AppendSized(state.*part, bytes);
  }
  if (!state.body) return;
  const size_t size_at = bytes.size();
  AppendBytes(std::uint32_t{0}, bytes);
  Save(*state.body, bytes);
  const auto size = static_cast<std::uint32_t>(bytes.size() - size_at - kCarStatePartBytes);
  std::memcpy(&bytes[size_at], &size, sizeof(size));
}

bool RestoreCarState(std::string_view bytes, CarState& state) {
  if (!bytes.empty() && ReadCarState(bytes, state)) return true;
  state = {};
  if (!bytes.empty()) state.progress.turns = kNoValue;
  return bytes.empty();
}

absl::Status DamagedState() {
  return Invalid("its state is damaged; give it as it was answered, or empty to start afresh");
}

}  // namespace trackd
