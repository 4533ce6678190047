// The fields of the shipping file, in order. One description serves both ways: each Transfer()
// takes a ShipWriter, which reads the value, or a ShipReader, which sets it.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/base/text.h"
#include "core/ground/triangle_ground.h"
#include "core/track/model/workspace.h"

namespace trackd {

static_assert(std::endian::native == std::endian::little, "the file's numbers are copied as bytes");

class ShipWriter {
 public:
  static constexpr bool kReads = false;

  explicit ShipWriter(std::string& bytes) : bytes_(bytes) {}

  void Bytes(const void* data, size_t size) {
    if (size > 0) bytes_.append(static_cast<const char*>(data), size);
  }

  // The length of a list.
  size_t Count(size_t count, size_t /*least_bytes_each*/) {
    const auto number = static_cast<std::uint32_t>(count);
    Bytes(&number, sizeof(number));
    return count;
  }

 private:
  std::string& bytes_;
};

// Once it has failed, it gives zeros.
class ShipReader {
 public:
  static constexpr bool kReads = true;

  explicit ShipReader(std::string_view bytes) : rest_(bytes) {}

  bool failed() const { return failed_; }
  bool at_end() const { return rest_.empty(); }

  void Fail() {
    failed_ = true;
    rest_ = {};
  }

  void Bytes(void* data, size_t size) {
    if (size == 0) return;
    if (size > rest_.size()) {
      std::memset(data, 0, size);
      return Fail();
    }
    std::memcpy(data, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  // It fails for a list that the rest of the file cannot hold, before anything is allocated.
  size_t Count(size_t /*count*/, size_t least_bytes_each) {
    std::uint32_t count = 0;
    Bytes(&count, sizeof(count));
    if (count > rest_.size() / least_bytes_each) Fail();
    return failed_ ? 0 : count;
  }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

template <typename File, typename... Values>
void TransferAll(File& file, Values&... values) {
  (Transfer(file, values), ...);
}

template <typename File, typename Number>
  requires std::is_arithmetic_v<Number> || std::is_enum_v<Number>
void Transfer(File& file, Number& number) {
  file.Bytes(&number, sizeof(number));
}

template <typename File>
void Transfer(File& file, bool& flag) {
  std::uint8_t byte = flag ? 1 : 0;
  Transfer(file, byte);
  flag = byte != 0;
}

template <typename File>
void Transfer(File& file, std::string& text) {
  text.resize(file.Count(text.size(), 1));
  file.Bytes(text.data(), text.size());
  if constexpr (File::kReads) {
    if (!text.empty() && ToUtf8(text) != text) file.Fail();
  }
}

// For elements that are only numbers, with no padding.
template <typename File, typename Element>
void Transfer(File& file, std::vector<Element>& numbers) {
  static_assert(std::is_trivially_copyable_v<Element>);
  numbers.resize(file.Count(numbers.size(), sizeof(Element)));
  file.Bytes(numbers.data(), numbers.size() * sizeof(Element));
}

template <typename File, typename Element, size_t kCount>
void Transfer(File& file, std::array<Element, kCount>& elements) {
  for (Element& element : elements) Transfer(file, element);
}

template <typename File, typename Value>
void Transfer(File& file, std::optional<Value>& value) {
  bool present = value.has_value();
  Transfer(file, present);
  if (present) Transfer(file, value ? *value : value.emplace());
}

template <typename File, typename Value>
void Transfer(File& file, Shared<Value>& shared) {
  std::optional<Value> value = shared ? std::optional(*shared) : std::nullopt;
  Transfer(file, value);
  if (File::kReads && value) shared = Shared<Value>(*std::move(value));
}

template <typename File, typename Value, typename Order>
void Transfer(File& file, std::map<std::string, Value, Order>& map) {
  const size_t count = file.Count(map.size(), 8);
  if constexpr (File::kReads) {
    for (size_t i = 0; i < count && !file.failed(); ++i) {
      std::string key;
      Transfer(file, key);
      Transfer(file, map[key]);
    }
    if (map.size() != count) file.Fail();
  } else {
    for (auto& [key, value] : map) {
      std::string copy = key;
      TransferAll(file, copy, value);
    }
  }
}

template <typename File>
void Transfer(File& file, Vec3& v) {
  TransferAll(file, v.x, v.y, v.z);
}

template <typename File>
void Transfer(File& file, Quat& q) {
  TransferAll(file, q.x, q.y, q.z, q.w);
  if constexpr (File::kReads) {
    if (!(std::abs(Length(q) - 1) < 1e-6)) file.Fail();
  }
}

template <typename File>
void Transfer(File& file, Attributes& attributes) {
  Attributes::Map map = attributes.map();
  Transfer(file, map);
  if (File::kReads && !map.empty()) attributes = Attributes(std::move(map));
}

// These name every member by a structured binding, so that a new one stops the build until the
// file has a place for it.

template <typename File>
void Transfer(File& file, Node& node) {
  auto& [line, t, max_speed_mps, speed_is_baked, hidden, pinned, attributes] = node;
  TransferAll(file, line, t, max_speed_mps, speed_is_baked, hidden, pinned, attributes);
}

template <typename File>
void Transfer(File& file, Edge& edge) {
  auto& [kerb_m, kerb_grip, runoff_m, runoff_grip] = edge;
  TransferAll(file, kerb_m, kerb_grip, runoff_m, runoff_grip);
}

template <typename File>
void Transfer(File& file, Interface& iface) {
  auto& [id, position, rotation, width_m, radius_m, nodes, hidden, attributes, edges] = iface;
  TransferAll(file, id, position, rotation, width_m, radius_m, hidden, attributes, edges);
  // One more than may be is enough for CheckInterface() to refuse.
  nodes.resize(std::min<size_t>(file.Count(nodes.size(), 1), kMaxNodes + 1));
  for (Node& node : nodes) Transfer(file, node);
}

template <typename File>
void Transfer(File& file, Path& path) {
  auto& [id, name, closed, limit, ai_avoid, two_way, from, rejoin, from_set, rejoin_set] = path;
  TransferAll(file, id, name, closed, limit, ai_avoid, two_way, from, rejoin, from_set, rejoin_set);
}

template <typename File>
void Transfer(File& file, Zone& zone) {
  auto& [id, name, kind, first, last, from_t, to_t, grip, layer] = zone;
  TransferAll(file, id, name, kind, first, last, from_t, to_t, grip, layer);
}

template <typename File>
void Transfer(File& file, Colour& colour) {
  TransferAll(file, colour.r, colour.g, colour.b, colour.a);
}

template <typename File>
void Transfer(File& file, Settings& settings) {
  auto& [spacing_m, cast_layers, layer_names, walls, nodes, gizmo_mask, placement] = settings;
  auto& [frame, origin, is_chosen] = placement;
  TransferAll(file, spacing_m, cast_layers.bits, layer_names, walls, nodes, gizmo_mask, frame,
              origin, is_chosen);
}

template <typename File>
void Transfer(File& file, EngineCurve& curve) {
  auto& [speed_mps, drive_mps2] = curve;
  TransferAll(file, speed_mps, drive_mps2);
}

template <typename File>
void Transfer(File& file, TyreCurve& curve) {
  auto& [speed_mps, braking_mps2, lateral_mps2] = curve;
  TransferAll(file, speed_mps, braking_mps2, lateral_mps2);
}

template <typename File>
void Transfer(File& file, GripTable& table) {
  auto& [speed_mps, load_mps2, drive_mps2, braking_mps2, lateral_mps2, exponent] = table;
  TransferAll(file, speed_mps, load_mps2, drive_mps2, braking_mps2, lateral_mps2, exponent);
}

template <typename File>
void Transfer(File& file, Vehicle& vehicle) {
  static_assert(kVehicleFields.size() == 14, "a new number needs a new kShippedVersion");
  for (const VehicleField& field : kVehicleFields) Transfer(file, vehicle.*field.value);
  TransferAll(file, vehicle.engine_curve, vehicle.tyre_curve, vehicle.grip_table);
}

template <typename File>
void Transfer(File& file, GroundPatch& patch) {
  auto& [layer, origin, vertices, triangles] = patch;
  TransferAll(file, layer, origin, vertices, triangles);
}

}  // namespace trackd
