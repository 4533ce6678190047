#include "core/track/model/zone.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

absl::Status CheckZoneFields(const Zone& zone) {
  if (zone.kind < Zone::Kind::kSurface || zone.kind > Zone::Kind::kYellowFlag)
    return Invalid("its kind is {}, which is unknown", static_cast<int>(zone.kind));
  if (std::max(zone.name.size(), zone.layer.size()) > kMaxNameBytes)
    return Invalid("its name or layer has over {} bytes, which is the most", kMaxNameBytes);
  RETURN_IF_ERROR(CheckRange("from_t", zone.from_t, 0, 1));
  RETURN_IF_ERROR(CheckRange("to_t", zone.to_t, 0, 1));
  if (zone.to_t <= zone.from_t)
    return Invalid("to_t is {}; it must be above from_t, which is {}", zone.to_t, zone.from_t);
  return CheckRange("grip", zone.grip, kLeastGrip, kMostGrip);
}

}  // namespace

absl::Status CheckZone(const Zone& zone) {
  const absl::Status status = CheckZoneFields(zone);
  return status.ok() ? status : Within(fmt::format("zone {}", Number(zone.id)), status);
}

}  // namespace trackd
