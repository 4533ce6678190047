// Reads an edit's fields through its mask, to tell a field that is to be cleared from one that is
// to be left alone. edit.proto states the rules.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/track/model/edits.h"
#include "proto/codec/model_codec.h"
#include "trackd/v1/edit.pb.h"

namespace trackd {

// The first fault is kept for Finish(). The mask must outlive it.
class MaskedFields {
 public:
  MaskedFields(const google::protobuf::Message& fields, const google::protobuf::FieldMask& mask)
      : mask_(mask) {
    const google::protobuf::Descriptor& type = *fields.GetDescriptor();
    for (const std::string& path : mask.paths()) {
      const std::string field = path.starts_with(kAttributePrefix) ? "attributes" : path;
      if (type.FindFieldByName(field) == nullptr && !IsFieldOfEdge(type, path)) {
        status_.Update(Invalid("mask lists {}, which is no field of {}", Quote(path),
                               std::string(type.name())));
      }
    }
  }

  // For a field that may be cleared.
  template <typename T>
  Clearable<T> Optional(const char* name, bool present, T value) const {
    if (mask_.paths().empty() ? !present : !Lists(name)) return std::nullopt;
    return Clearable<T>(std::in_place, If(present, std::move(value)));
  }

  // For a field whose cleared state is its type's zero, which is what an absent one reads as.
  template <typename T>
  std::optional<T> Plain(const char* name, bool present, T value) const {
    return If(mask_.paths().empty() ? present : Lists(name), std::move(value));
  }

  // For a field that must always have a value.
  template <typename T>
  std::optional<T> Required(const char* name, bool present, T value) {
    if (!present && Lists(name)) {
      status_.Update(Invalid("mask lists {}, which cannot be cleared; give it a value", name));
    }
    return Plain(name, present, std::move(value));
  }

  AttributePatch Attributes(const google::protobuf::Map<std::string, std::string>& given) const {
    AttributePatch patch;
    if (mask_.paths().empty() || Lists("attributes")) {
      for (const auto& entry : given) patch[entry.first] = entry.second;
    }
    for (const std::string& path : mask_.paths()) {
      if (!path.starts_with(kAttributePrefix)) continue;
      const std::string key = path.substr(kAttributePrefix.size());
      const auto found = given.find(key);
      patch[key] = found != given.end() ? std::optional(found->second) : std::nullopt;
    }
    return patch;
  }

  // The mask may list a whole edge, or single fields of it. One that is listed and absent gets its
  // first value again.
  Clearable<EdgePatch> EdgeOf(const std::string& name, bool present,
                              const v1::EdgeFields& f) const {
    const bool whole = mask_.paths().empty() ? present : Lists(name.c_str());
    if (whole && !present) return Clearable<EdgePatch>(std::in_place);
    bool any = whole;
    const auto read = [&](const char* field, bool given, double value, double first) {
      const bool listed =
          std::any_of(mask_.paths().begin(), mask_.paths().end(), [&](const std::string& path) {
            return path.starts_with(name) && path == name + "." + field;
          });
      any = any || listed;
      return If(listed || (whole && given), given ? value : first);
    };
    const Edge first;
    const EdgePatch patch{
        read("kerb_m", f.has_kerb_m(), f.kerb_m(), first.kerb_m),
        read("kerb_grip", f.has_kerb_grip(), f.kerb_grip(), first.kerb_grip),
        read("runoff_m", f.has_runoff_m(), f.runoff_m(), first.runoff_m),
        read("runoff_grip", f.has_runoff_grip(), f.runoff_grip(), first.runoff_grip)};
    return any ? Clearable<EdgePatch>(patch) : std::nullopt;
  }

  template <typename Patch>
  absl::StatusOr<Patch> Finish(Patch patch) const {
    if (!status_.ok()) return status_;
    return patch;
  }

 private:
  static constexpr std::string_view kAttributePrefix = "attributes.";

  static bool IsFieldOfEdge(const google::protobuf::Descriptor& type, const std::string& path) {
    const size_t dot = path.find('.');
    const auto* outer = type.FindFieldByName(path.substr(0, dot));
    return outer != nullptr && outer->message_type() == v1::EdgeFields::descriptor() &&
           outer->message_type()->FindFieldByName(path.substr(dot + 1)) != nullptr;
  }

  bool Lists(const char* name) const {
    return std::find(mask_.paths().begin(), mask_.paths().end(), name) != mask_.paths().end();
  }

  const google::protobuf::FieldMask& mask_;
  absl::Status status_;
};

}  // namespace trackd
