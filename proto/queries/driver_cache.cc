#include "proto/queries/driver_cache.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/base/errors.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

DriverStyle DecodeStyle(const v1::DriverStyle& message) {
  DriverStyle style{.mistakes_per_lap = message.mistakes_per_lap(),
                    .seed = message.seed(),
                    .target_lap_s = message.target_lap_s()};
  if (message.has_aggression()) style.aggression = message.aggression();
  if (message.has_consistency()) style.consistency = message.consistency();
  if (!message.has_adapts()) return style;
  const v1::AdaptivePace& adapts = message.adapts();
  style.adapts = {adapts.car_id(), adapts.lead_s()};
  if (adapts.has_least_pace()) style.adapts->least_pace = adapts.least_pace();
  if (adapts.has_most_pace()) style.adapts->most_pace = adapts.most_pace();
  return style;
}

}  // namespace

inline bool DriverCache::Given::Matches(const v1::Driver& message) const {
  const bool same_route = message.has_route()
                              ? message.route().reversed() == reversed &&
                                    std::ranges::equal(message.route().branch_ids(), branch_ids)
                              : !reversed && branch_ids.empty();
  return std::bit_cast<std::uint64_t>(message.skill()) == skill_bits && same_route &&
         message.has_skill() == has_skill && message.line() == line && message.vehicle() == vehicle;
}

bool DriverCache::VehiclesAreAsStored(const Vehicles& stored) const {
  return std::ranges::all_of(vehicles_, [&](const auto& named) {
    return FindVehicle(named.first, stored) == named.second;
  });
}

void DriverCache::DecodeAt(size_t index, const v1::Driver& message, const Vehicles& stored) {
  ++stamp_;
  profiles_[index] = Decode(message, stored);
  if (!styles_.empty()) {
    styles_[index] = DecodeStyle(message.style());
    if (const absl::Status status = CheckStyle(styles_[index]); !status.ok())
      profiles_[index] = Within("style", status);
  }
  has_errors_ = has_errors_ || !profiles_[index].ok() ||
                std::cmp_greater(message.route().branch_ids_size(), kMaxBranches);
  if (!vehicles_.contains(message.vehicle()))
    vehicles_.emplace(message.vehicle(), FindVehicle(message.vehicle(), stored));
  Given& given = given_[index];
  given.vehicle = message.vehicle();
  given.branch_ids.assign(message.route().branch_ids().begin(), message.route().branch_ids().end());
  given.skill_bits = std::bit_cast<std::uint64_t>(message.skill());
  given.line = message.line();
  given.has_skill = message.has_skill();
  given.reversed = message.route().reversed();
}

void DriverCache::Read(const Messages& messages, const Vehicles& stored, CarInputs& inputs) {
  const size_t count = std::max(messages.size(), 1);
  const auto has_style = [](const v1::Driver& driver) { return driver.has_style(); };
  const size_t styles = std::ranges::any_of(messages, has_style) ? count : 0;
  // A stream must not collect the names and routes of drivers that could not be made.
  const bool had_errors = std::exchange(has_errors_, false);
  const bool afresh = count != given_.size() || styles != styles_.size() || had_errors ||
                      vehicles_.size() > count || !VehiclesAreAsStored(stored);
  if (afresh) {
    if (had_errors) given_.clear();
    given_.resize(count);
    profiles_.assign(count, Profile());
    styles_.assign(styles, {});
    vehicles_.clear();
  }
  for (size_t i = 0; i < count; ++i) {
    const v1::Driver& message =
        messages.empty() ? v1::Driver::default_instance() : messages[static_cast<int>(i)];
    if (afresh || !given_[i].Matches(message) ||
        (styles > 0 && DecodeStyle(message.style()) != styles_[i]))
      DecodeAt(i, message, stored);
  }
  inputs.drivers = profiles_;
  inputs.styles = styles_;
  inputs.drivers_stamp = stamp_;
}

}  // namespace trackd
