// Converts core's values, such as interfaces, paths and vehicles, to and from their Protobuf
// messages. Decoding checks no value, because core checks each where it is used.
#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <algorithm>

#include "absl/time/time.h"
#include "core/ground/mesh.h"
#include "core/track/model/layout.h"
#include "core/track/model/settings.h"
#include "core/vehicle/vehicle.h"
#include "trackd/v1/model.pb.h"

namespace trackd {

// Messages that come in parts are cut at about this size, well within clients' usual 4 MB.
inline constexpr size_t kPartBytes = 1 << 20;

// An answer that comes whole is no larger.
inline constexpr size_t kMaxAnswerBytes = (4 << 20) - (64 << 10);

void Encode(absl::Time value, google::protobuf::Timestamp* message);  // To the microsecond.
void Encode(const Vec3& value, v1::Vec3* message);
void Encode(const Quat& value, v1::Quat* message);
void Encode(const Pose& value, v1::Pose* message);
void Encode(const Box& value, v1::Box* message);
void Encode(const Colour& value, v1::Colour* message);
void Encode(const Node& value, v1::Node* message);
void Encode(const Interface& value, v1::Interface* message);
void Encode(const Path& value, v1::Path* message);
void Encode(const Zone& value, v1::Zone* message);
void Encode(const Settings& value, v1::Settings* message);
void Encode(const MeshEntry& value, v1::Mesh* message);
void Encode(const std::string& name, const Vehicle& value, v1::Vehicle* message);

// An interface as reads give it: in world space, with all that is derived.
void EncodeInWorld(const Layout& layout, Slot slot, const Pose& pose, v1::Interface* message);

Vec3 Decode(const v1::Vec3& message);
Quat Decode(const v1::Quat& message);
Pose Decode(const v1::Pose& message);
Colour Decode(const v1::Colour& message);
Interface Decode(const v1::Interface& message);
Path Decode(const v1::Path& message);
Zone Decode(const v1::Zone& message);
Zone::Kind DecodeZoneKind(int kind);
Settings Decode(const v1::Settings& message);
LayerRule Decode(const v1::LayerRule& message);
MeshEntry Decode(const v1::Mesh& message);
Vehicle Decode(const v1::Vehicle& message);

// Each is unset for an empty message.
Shared<EngineCurve> Decode(const v1::EngineCurve& message);
Shared<TyreCurve> Decode(const v1::TyreCurve& message);
Shared<GripTable> Decode(const v1::GripTable& message);

// A line, a layer or a count, which stays out of range if it was.
inline int DecodeSmall(std::uint32_t number) {
  return static_cast<int>(std::min<std::uint32_t>(number, std::numeric_limits<int>::max()));
}

// An optional field's value.
template <typename T>
std::optional<T> If(bool present, T value) {
  return present ? std::optional<T>(std::move(value)) : std::nullopt;
}

}  // namespace trackd
