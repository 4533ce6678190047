#include "core/track/history/change_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/text.h"

namespace trackd {
namespace {

// "interface 7", "interfaces 7, 8" or "1200 interfaces".
std::string Name(const char* kind, const std::vector<std::uint64_t>& ids) {
  constexpr size_t kMostListed = 4;
  if (ids.size() > kMostListed) return fmt::format("{} {}s", ids.size(), kind);
  std::vector<std::string> numbers;
  numbers.reserve(ids.size());
  for (const std::uint64_t id : ids) numbers.push_back(std::to_string(id));
  return fmt::format("{}{} {}", kind, ids.size() > 1 ? "s" : "", absl::StrJoin(numbers, ", "));
}

template <typename Id>
std::vector<std::uint64_t> Numbers(const std::vector<Id>& ids) {
  std::vector<std::uint64_t> numbers;
  numbers.reserve(ids.size());
  for (const Id id : ids) numbers.push_back(Number(id));
  return numbers;
}

// "changed width_m, hidden of", or only "changed" if there are many fields.
std::string Changed(const std::vector<std::string>& fields) {
  return fields.size() <= 4 ? "changed " + absl::StrJoin(fields, ", ") + " of" : "changed";
}

void AddNew(std::vector<std::string> more, std::vector<std::string>& fields) {
  for (std::string& field : more) {
    if (std::ranges::find(fields, field) == fields.end()) fields.push_back(std::move(field));
  }
}

void SummariseZones(const TrackChange& change, const TrackChange& inverse,
                    std::vector<std::string>& parts) {
  std::vector<std::uint64_t> changed;
  std::vector<std::string> fields;
  for (const Zone& zone : change.zones) {
    const auto was = std::ranges::lower_bound(inverse.zones, zone.id, {}, &Zone::id);
    if (was == inverse.zones.end() || was->id != zone.id) continue;
    changed.push_back(Number(zone.id));
    AddNew(DifferingFields(*was, zone), fields);
  }
  if (!inverse.deleted_zones.empty())
    parts.push_back("created " + Name("zone", Numbers(inverse.deleted_zones)));
  if (!changed.empty()) parts.push_back(Changed(fields) + " " + Name("zone", changed));
  if (!change.deleted_zones.empty())
    parts.push_back("deleted " + Name("zone", Numbers(change.deleted_zones)));
  if (change.weather_grip)
    parts.push_back(fmt::format("set the weather's grip to {}", *change.weather_grip));
}

}  // namespace

std::vector<std::string> DifferingFields(const Zone& before, const Zone& after) {
  std::vector<std::string> fields;
  for (const auto& [differs, name] : {std::pair(before.name != after.name, "name"),
                                      {before.kind != after.kind, "kind"},
                                      {before.first != after.first, "first_interface"},
                                      {before.last != after.last, "last_interface"},
                                      {before.from_t != after.from_t, "from_t"},
                                      {before.to_t != after.to_t, "to_t"},
                                      {before.grip != after.grip, "grip"},
                                      {before.layer != after.layer, "layer"}}) {
    if (differs) fields.emplace_back(name);
  }
  return fields;
}

std::vector<std::string> DifferingFields(const Interface& before, const Interface& after) {
  std::vector<std::string> fields;
  const auto note = [&](bool differs, std::string name) {
    if (differs) fields.push_back(std::move(name));
  };
  note(before.position != after.position, "position");
  note(before.rotation != after.rotation, "rotation");
  note(before.width_m != after.width_m, "width_m");
  note(before.radius_m != after.radius_m, "radius_m");
  note(before.hidden != after.hidden, "hidden");
  note(before.attributes != after.attributes, "attributes");
  note(before.edges()[0] != after.edges()[0], "left_edge");
  note(before.edges()[1] != after.edges()[1], "right_edge");
  for (int line = 0; line < kMaxNodes && before.nodes != after.nodes; ++line) {
    const Node* was = before.FindNode(line);
    const Node* is = after.FindNode(line);
    const std::string name = fmt::format("nodes.{}", line);
    note((was == nullptr) != (is == nullptr), name);
    if (was == nullptr || is == nullptr) continue;
    note(was->t != is->t, name + ".t");
    note(was->max_speed_mps != is->max_speed_mps || was->speed_is_baked != is->speed_is_baked,
         name + ".max_speed_mps");
    note(was->hidden != is->hidden, name + ".hidden");
    note(was->pinned != is->pinned, name + ".pinned");
    note(was->attributes != is->attributes, name + ".attributes");
  }
  return fields;
}

std::string Summarise(const Change& change, const Change& inverse) {
  std::vector<std::string> parts;
  const auto add = [&](const std::string& verb, const char* kind,
                       const std::vector<std::uint64_t>& ids) {
    if (!ids.empty()) parts.push_back(verb + " " + Name(kind, ids));
  };
  std::vector<std::uint64_t> changed;
  std::vector<std::string> fields;
  auto was = inverse.track.links.begin();
  for (const Link& link : change.track.links) {
    while (was != inverse.track.links.end() && was->iface.id < link.iface.id) ++was;
    if (was == inverse.track.links.end() || was->iface.id != link.iface.id ||
        was->iface == link.iface)
      continue;
    changed.push_back(Number(link.iface.id));
    AddNew(DifferingFields(was->iface, link.iface), fields);
  }
  std::vector<std::uint64_t> changed_paths;
  for (const Path& path : change.track.paths) {
    const std::vector<PathId>& created = inverse.track.deleted_paths;
    if (!std::binary_search(created.begin(), created.end(), path.id))
      changed_paths.push_back(Number(path.id));
  }
  add("created", "path", Numbers(inverse.track.deleted_paths));
  add("created", "interface", Numbers(inverse.track.deleted_interfaces));
  add(Changed(fields), "interface", changed);
  add("changed", "path", changed_paths);
  add("deleted", "interface", Numbers(change.track.deleted_interfaces));
  add("deleted", "path", Numbers(change.track.deleted_paths));
  SummariseZones(change.track, inverse.track, parts);
  if (change.track.pose) parts.emplace_back("moved the track");
  for (const MeshEntry& mesh : change.meshes) {
    const bool same_model = std::ranges::any_of(inverse.meshes, [&](const MeshEntry& earlier) {
      return earlier.name == mesh.name && earlier.content_hash == mesh.content_hash &&
             earlier.rules != mesh.rules;
    });
    parts.push_back((same_model ? "changed the layers of mesh " : "set mesh ") + Quote(mesh.name));
  }
  for (const std::string& name : change.deleted_meshes)
    parts.push_back("deleted mesh " + Quote(name));
  for (const auto& [name, vehicle] : change.vehicles) parts.push_back("set vehicle " + name);
  for (const std::string& name : change.deleted_vehicles)
    parts.push_back("deleted vehicle " + name);
  if (change.settings) parts.emplace_back("changed the settings");
  if (parts.empty())
    return change.track.links.empty() ? "changed nothing" : "changed the order of interfaces";
  return ToUtf8(absl::StrJoin(parts, "; "), 400);
}

}  // namespace trackd
