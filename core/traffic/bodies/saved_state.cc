#include "core/traffic/bodies/saved_state.h"

#include "core/base/byte_reader.h"
#include "core/traffic/bodies/convoy.h"

namespace trackd {
namespace {

// All but the position and the two lists.
template <typename State, typename Visitor>
void ForEachSavedValue(State& s, const Visitor& visit) {
  const auto each = [&](auto&... values) { (visit(values), ...); };
  each(s.seniority, s.present, s.held, s.speed_mps, s.time_s, s.slow_s, s.slowest_mps, s.waited_s,
       s.plan.lane, s.plan.from, s.plan.kept_t, s.plan.from_t, s.plan.change_m, s.plan.changed_m,
       s.plan.start_m, s.eases, s.ticks, s.claim_m, s.crossing_m, s.first_m, s.coarseness);
}

template <typename Value>
void AppendSavedList(const std::vector<Value>& list, std::string& bytes) {
  AppendBytes(static_cast<std::uint32_t>(list.size()), bytes);
  for (const Value& value : list) AppendBytes(value, bytes);
}

template <typename Value>
void ReadSavedList(ByteReader& reader, std::vector<Value>& list) {
  list.resize(reader.ReadCount(sizeof(Value)));
  for (Value& value : list) reader.Read(value);
}

}  // namespace

void Save(const TrafficState& state, std::string& bytes) {
  ForEachSavedValue(state, [&](const auto& value) { AppendBytes(value, bytes); });
  AppendBytes(state.position.has_value(), bytes);
  if (state.position) AppendBytes(*state.position, bytes);
  AppendSavedList(state.kept, bytes);
  AppendSavedList(state.trail, bytes);
}

bool Restore(std::string_view bytes, TrafficState& state) {
  ByteReader reader(bytes);
  ForEachSavedValue(state, [&](auto& value) { reader.Read(value); });
  bool has_position = false;
  reader.Read(has_position);
  state.position.reset();
  if (has_position) reader.Read(state.position.emplace());
  ReadSavedList(reader, state.kept);
  ReadSavedList(reader, state.trail);
  return reader.ok() && reader.at_end() && state.kept.size() <= kMaxKeptForks && state.IsSound();
}

size_t MostSavedBytes(const BodyKind& kind) {
  size_t bytes = sizeof(bool) + sizeof(Vec3) + 2 * sizeof(std::uint32_t) + 2 * sizeof(KeptFork);
  const TrafficState any;
  ForEachSavedValue(any, [&](const auto& value) { bytes += sizeof(value); });
  return bytes + MostTrailPoints(kind) * sizeof(Vec3);
}

}  // namespace trackd
