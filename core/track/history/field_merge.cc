#include "core/track/history/field_merge.h"

#include <set>

#include "core/track/model/edges.h"

namespace trackd {
namespace {

using Fields = std::vector<std::string>;

// Merges the members of one value, under a prefix such as "nodes.2.".
template <typename T>
struct Members {
  const T& before;
  const T& after;
  T& now;
  Fields& kept;
  std::string prefix;

  template <typename Member>
  void Merge(const char* name, Member T::* member) const {
    if (!MergeWhole(before.*member, after.*member, now.*member)) kept.push_back(prefix + name);
  }

  void MergeAttributes() const {
    if (before.attributes == after.attributes) return;
    if (now.attributes == after.attributes) {
      now.attributes = before.attributes;
      return;
    }
    const auto value = [](const T& owner, const std::string& key) {
      const auto found = owner.attributes.map().find(key);
      return found != owner.attributes.map().end() ? std::optional(found->second) : std::nullopt;
    };
    std::set<std::string> keys;
    for (const T* owner : {&before, &after}) {
      for (const auto& entry : owner->attributes.map()) keys.insert(entry.first);
    }
    Attributes::Map merged = now.attributes.map();
    for (const std::string& key : keys) {
      std::optional<std::string> current = value(now, key);
      if (!MergeWhole(value(before, key), value(after, key), current))
        kept.push_back(prefix + "attributes." + key);
      merged.erase(key);
      if (current) merged[key] = *current;
    }
    if (merged.size() <= kMaxAttributes) {
      now.attributes = Attributes(std::move(merged));
    } else {
      kept.push_back(prefix + "attributes");
    }
  }
};

std::optional<Node> NodeOn(const Interface& iface, int line) {
  const Node* node = iface.FindNode(line);
  return node != nullptr ? std::optional(*node) : std::nullopt;
}

void MergeNode(const Node& before, const Node& after, Node& now, const std::string& name,
               Fields& kept) {
  const Members<Node> node{before, after, now, kept, name + "."};
  node.Merge("t", &Node::t);
  // A speed and whether it is baked are one value.
  auto speed = std::pair(now.max_speed_mps, now.speed_is_baked);
  if (!MergeWhole(std::pair(before.max_speed_mps, before.speed_is_baked),
                  std::pair(after.max_speed_mps, after.speed_is_baked), speed)) {
    kept.push_back(name + ".max_speed_mps");
  }
  std::tie(now.max_speed_mps, now.speed_is_baked) = speed;
  node.Merge("hidden", &Node::hidden);
  node.Merge("pinned", &Node::pinned);
  node.MergeAttributes();
}

// The edges of `one`, with left and right as `other` has them. Reversing a path swaps the two.
Edges EdgesAsSeenBy(const Interface& other, const Interface& one) {
  const bool turned_round = one.stored_edges && one.position == other.position &&
                            Dot(one.right(), other.right()) < -1 + 1e-9;
  return turned_round ? Swapped(one.edges()) : one.edges();
}

Edges MergeEdges(const Edges& before, const Edges& after, Edges now, Fields& kept) {
  for (size_t side = 0; side < now.size(); ++side) {
    const Members<Edge> edge{before[side], after[side], now[side], kept,
                             side == 0 ? "left_edge." : "right_edge."};
    edge.Merge("kerb_m", &Edge::kerb_m);
    edge.Merge("kerb_grip", &Edge::kerb_grip);
    edge.Merge("runoff_m", &Edge::runoff_m);
    edge.Merge("runoff_grip", &Edge::runoff_grip);
  }
  return now;
}

}  // namespace

Fields MergeBack(const Interface& before, const Interface& after, Interface& now) {
  Fields kept;
  const Interface unmerged{
      .position = now.position, .rotation = now.rotation, .stored_edges = now.stored_edges};
  const Members<Interface> iface{before, after, now, kept};
  iface.Merge("position", &Interface::position);
  iface.Merge("rotation", &Interface::rotation);
  iface.Merge("width_m", &Interface::width_m);
  iface.Merge("radius_m", &Interface::radius_m);
  iface.Merge("hidden", &Interface::hidden);
  iface.MergeAttributes();
  now.SetEdges(MergeEdges(EdgesAsSeenBy(now, before), EdgesAsSeenBy(now, after),
                          EdgesAsSeenBy(now, unmerged), kept));
  decltype(now.nodes) nodes;
  for (int line = 0; line < kMaxNodes; ++line) {
    const std::optional<Node> was = NodeOn(before, line);
    const std::optional<Node> made = NodeOn(after, line);
    std::optional<Node> is = NodeOn(now, line);
    const std::string name = "nodes." + std::to_string(line);
    if (was && made && is) {
      MergeNode(*was, *made, *is, name, kept);
    } else if (!MergeWhole(was, made, is)) {
      kept.push_back(name);
    }
    if (is) nodes.push_back(*std::move(is));
  }
  now.nodes = std::move(nodes);
  if (now != before) KeepNodesOnKerbs(now);
  return kept;
}

Fields MergeBack(const Zone& before, const Zone& after, Zone& now) {
  Fields kept;
  const Members<Zone> zone{before, after, now, kept};
  zone.Merge("name", &Zone::name);
  zone.Merge("kind", &Zone::kind);
  zone.Merge("grip", &Zone::grip);
  zone.Merge("layer", &Zone::layer);
  // The two ends are one value. One end of each version could make it cover the rest of the lap.
  auto ends = std::pair(now.first, now.last);
  if (!MergeWhole(std::pair(before.first, before.last), std::pair(after.first, after.last), ends))
    kept.emplace_back("interfaces");
  std::tie(now.first, now.last) = ends;
  const auto span = std::pair(now.from_t, now.to_t);
  zone.Merge("from_t", &Zone::from_t);
  zone.Merge("to_t", &Zone::to_t);
  if (now.from_t >= now.to_t) {
    kept.emplace_back(now.from_t != span.first ? "from_t" : "to_t");
    std::tie(now.from_t, now.to_t) = span;
  }
  return kept;
}

Fields MergeBack(const Path& before, const Path& after, Path& now) {
  Fields kept;
  const Members<Path> path{before, after, now, kept};
  path.Merge("name", &Path::name);
  path.Merge("closed", &Path::closed);
  path.Merge("speed_limit_mps", &Path::speed_limit_mps);
  path.Merge("ai_avoid", &Path::ai_avoid);
  path.Merge("two_way", &Path::two_way);
  path.Merge("from_interface", &Path::from);
  path.Merge("rejoin_interface", &Path::rejoin);
  path.Merge("from_switched", &Path::from_switched);
  path.Merge("rejoin_switched", &Path::rejoin_switched);
  return kept;
}

Fields MergeBack(const Settings& before, const Settings& after, Settings& now) {
  Fields kept;
  const Members<Settings> settings{before, after, now, kept, "settings."};
  settings.Merge("spacing_m", &Settings::spacing_m);
  settings.Merge("cast_layer_mask", &Settings::cast_layers);
  settings.Merge("layer_names", &Settings::layer_names);
  settings.Merge("wall_colour", &Settings::wall_colour);
  settings.Merge("node_colour", &Settings::node_colour);
  settings.Merge("gizmo_mask", &Settings::gizmo_mask);
  settings.Merge("placement", &Settings::placement);
  return kept;
}

}  // namespace trackd
