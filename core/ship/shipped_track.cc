#include "core/ship/shipped_track.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/base/state_bytes.h"
#include "core/ship/road_vicinity.h"
#include "core/ship/shipped_fields.h"

namespace trackd {
namespace {

// As in PNG's mark, the bytes round the name show whether the file has been taken for text.
constexpr std::string_view kShippedMark = "\x89TRACKD\r\n\x1A\n";
constexpr size_t kShippedNameBytes = 7;
constexpr size_t kShippedLengthAt = kShippedMark.size() + sizeof(kShippedVersion);
constexpr size_t kShippedHeadBytes = kShippedLengthAt + sizeof(std::uint64_t);

template <typename Value>
void WriteCopy(ShipWriter& file, Value value) {
  Transfer(file, value);
}

void WriteShippedPaths(ShipWriter& file, const Track& track) {
  file.Count(track.paths().size(), 1);
  for (const auto& [id, chain] : track.paths()) {
    WriteCopy(file, chain.path);
    size_t count = 0;
    track.ForEachIn(chain, [&](const Link& /*link*/) { ++count; });
    file.Count(count, 1);
    track.ForEachIn(chain, [&](const Link& link) { WriteCopy(file, link.iface); });
  }
}

void WriteShippedGround(ShipWriter& file, const Track& track, const PatchSource& ground) {
  WriteCopy(file, ground != nullptr);
  if (ground == nullptr) return;
  const RoadVicinity vicinity(track, kShippedGroundMarginM);
  ground([&](const GroundPatch& patch) {
    GroundPatch kept = vicinity.Crop(patch);
    bool another = true;
    if (!kept.triangles.empty()) TransferAll(file, another, kept);
  });
  WriteCopy(file, false);
}

absl::Status ReadShippedPaths(ShipReader& file, Track& track) {
  const size_t paths = file.Count(0, sizeof(PathId));
  if (paths > kMaxPaths) return Invalid("it has {} paths; the most is {}", paths, kMaxPaths);
  for (size_t i = 0; i < paths && !file.failed(); ++i) {
    Path path;
    Transfer(file, path);
    if (track.paths().contains(path.id)) return Invalid("path {} is there twice", Number(path.id));
    track.PutPath(path);
    InterfaceId previous = kNoInterface;
    for (size_t left = file.Count(0, sizeof(Pose)); left > 0 && !file.failed(); --left) {
      CheckInterruptionSometimes();
      Interface iface;
      Transfer(file, iface);
      if (file.failed()) break;
      if (iface.id == kNoInterface || Number(iface.id) >= track.next_ids().iface ||
          track.interfaces().Find(iface.id) != nullptr)
        return Invalid("interface {} is out of place", Number(iface.id));
      const InterfaceId after = std::exchange(previous, iface.id);
      track.Insert(path.id, after, std::move(iface));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadShippedModel(ShipReader& file, Track& track) {
  Pose pose;
  NextIds next;
  double weather_grip = 1;
  TransferAll(file, pose.position, pose.rotation, next.path, next.iface, next.zone, weather_grip);
  if (std::max({next.path, next.iface, next.zone}) > kIdLimit)
    return Invalid("its ids are too large");
  track.SetPose(pose);
  track.ReserveIds(next);
  track.SetWeatherGrip(weather_grip);
  RETURN_IF_ERROR(ReadShippedPaths(file, track));
  std::vector<Zone> zones(file.Count(0, 3 * sizeof(ZoneId) + 3 * sizeof(double)));
  for (Zone& zone : zones) Transfer(file, zone);
  if (!std::ranges::is_sorted(zones, {}, &Zone::id)) file.Fail();
  if (!file.failed()) track.WriteZones(zones);
  return absl::OkStatus();
}

absl::Status ReadShippedGround(ShipReader& file, ShippedTrack& shipped) {
  const auto flag = [&] {
    bool set = false;
    Transfer(file, set);
    return set;
  };
  if (!flag()) return absl::OkStatus();
  std::vector<GroundPatch> patches;
  while (flag()) {
    Transfer(file, patches.emplace_back());
    RETURN_IF_ERROR(CheckPatch(patches.back()));
  }
  shipped.ground = std::make_shared<TriangleGround>(std::move(patches));
  return absl::OkStatus();
}

absl::Status ReadShippedContent(std::string_view content, ShippedTrack& shipped) {
  ShipReader file(content);
  Workspace& workspace = shipped.workspace;
  TransferAll(file, workspace.settings, workspace.vehicles);
  RETURN_IF_ERROR(ReadShippedModel(file, workspace.track));
  RETURN_IF_ERROR(ReadShippedGround(file, shipped));
  if (file.failed() || !file.at_end()) return Invalid("its fields do not fit its layout");
  RETURN_IF_ERROR(CheckSettings(workspace.settings));
  RETURN_IF_ERROR(CheckLayerNames(workspace.settings.layer_names));
  if (workspace.vehicles.size() > kMaxVehicles)
    return Invalid("it has {} vehicles; the most is {}", workspace.vehicles.size(), kMaxVehicles);
  for (const auto& [name, vehicle] : workspace.vehicles)
    RETURN_IF_ERROR(CheckVehicle(name, vehicle));
  return workspace.track.Check();
}

// What lies between the head and the checksum.
absl::StatusOr<std::string_view> ShippedContentOf(std::string_view bytes) {
  if (!LooksLikeShippedTrack(bytes)) {
    return Error(reason::kBadFile,
                 "{}; write one with `trackctl export SESSION FILE.trackd`, and give all its bytes",
                 bytes.empty() ? "the shipping file is empty" : "it is not a shipping file");
  }
  if (bytes.size() < kShippedHeadBytes + kSealBytes)
    return Error(reason::kBadFile, "the shipping file is cut off after {} bytes", bytes.size());
  if (!bytes.starts_with(kShippedMark)) {
    return Error(reason::kBadFile,
                 "the shipping file's line ends have been changed; copy, commit and read it as a "
                 "binary file");
  }
  std::uint32_t version = 0;
  std::uint64_t length = 0;
  ShipReader head(bytes.substr(kShippedMark.size()));
  TransferAll(head, version, length);
  if (version > kShippedVersion) {
    return Error(reason::kBadFile,
                 "the shipping file has version {}, and this release reads up to version {}; use a "
                 "newer one",
                 version, kShippedVersion);
  }
  if (length != bytes.size()) {
    return Error(reason::kBadFile, "the shipping file {}: it has {} bytes, and should have {}",
                 length > bytes.size() ? "is cut off" : "has bytes after its end", bytes.size(),
                 length);
  }
  if (version == 0 || !Unseal(bytes))
    return Error(reason::kBadFile, "the shipping file is damaged: its checksum is wrong");
  return bytes.substr(kShippedHeadBytes);
}

}  // namespace

std::string WriteShippedTrack(const Workspace& workspace, const PatchSource& ground) {
  std::string bytes(kShippedMark);
  ShipWriter file(bytes);
  WriteCopy(file, kShippedVersion);
  WriteCopy(file, std::uint64_t{0});
  WriteCopy(file, workspace.settings);
  WriteCopy(file, workspace.vehicles);

  const Track& track = workspace.track;
  Pose pose = track.pose();
  NextIds next = track.next_ids();
  double weather_grip = track.weather_grip();
  TransferAll(file, pose.position, pose.rotation, next.path, next.iface, next.zone, weather_grip);
  WriteShippedPaths(file, track);
  file.Count(track.zones().size(), 1);
  for (const Zone& zone : track.zones()) WriteCopy(file, zone);
  WriteShippedGround(file, track, ground);

  bytes.append(kSealBytes, '\0');
  ResealShippedTrack(bytes);
  return bytes;
}

bool LooksLikeShippedTrack(std::string_view bytes) {
  return bytes.starts_with(kShippedMark.substr(0, kShippedNameBytes));
}

absl::StatusOr<ShippedTrack> ReadShippedTrack(std::string_view bytes) {
  ASSIGN_OR_RETURN(const std::string_view content, ShippedContentOf(bytes));
  ShippedTrack shipped;
  if (const absl::Status status = ReadShippedContent(content, shipped); !status.ok())
    return Error(reason::kBadFile, "the shipping file is damaged: {}", MessageOf(status));
  return shipped;
}

void ResealShippedTrack(std::string& bytes) {
  if (bytes.size() < kShippedHeadBytes + kSealBytes) return;
  const std::uint64_t length = bytes.size();
  std::memcpy(&bytes[kShippedLengthAt], &length, sizeof(length));
  bytes.resize(bytes.size() - kSealBytes);
  Seal(bytes);
}

}  // namespace trackd
