// Edits of race-line nodes.
#include "core/base/errors.h"
#include "core/track/edit/draft.h"
#include "core/track/model/edges.h"

namespace trackd {
namespace {

absl::StatusOr<std::ptrdiff_t> IndexOfNode(const Interface& iface, int line) {
  ASSIGN_OR_RETURN(const Node* node, iface.GetNode(line));
  return node - iface.nodes.data();
}

}  // namespace

void PatchNode(const NodePatch& patch, AttributePatcher& attributes, Node& node) {
  node.t = patch.t.value_or(node.t);
  if (patch.max_speed_mps) {
    node.max_speed_mps = *patch.max_speed_mps;
    node.speed_is_baked = false;
  }
  node.hidden = patch.hidden.value_or(node.hidden);
  node.pinned = patch.pinned.value_or(node.pinned);
  node.attributes = attributes.Apply(node.attributes);
}

Draft::Result Draft::Apply(const AddNode& edit) {
  ASSIGN_OR_RETURN(const Link* link, Find(edit.iface));
  Interface iface = link->iface;
  if (iface.nodes.size() == kMaxNodes) {
    return Error(reason::kNodesFull,
                 "interface {} already has {} nodes, the most; delete one first", Number(iface.id),
                 kMaxNodes);
  }
  int line = 0;
  while (iface.FindNode(line) != nullptr) ++line;
  Node node{.line = line};
  const Interface* before = track().Before(*link);
  if (const Node* model = before != nullptr ? before->MatchingNode(line) : nullptr) {
    node.t = WithinKerbs(iface, model->t);
    node.max_speed_mps = model->max_speed_mps;
    node.speed_is_baked = model->speed_is_baked;
  }
  AttributePatcher attributes(edit.fields.attributes);
  PatchNode(edit.fields, attributes, node);
  // Every line below the lowest free one is taken, so its number is also its index.
  iface.nodes.insert(iface.nodes.begin() + line, std::move(node));
  return WriteInterface(std::move(iface), {.line = line});
}

Draft::Result Draft::Apply(const UpdateNode& edit) {
  ASSIGN_OR_RETURN(const Link* link, Find(edit.iface));
  Interface iface = link->iface;
  ASSIGN_OR_RETURN(const std::ptrdiff_t index, IndexOfNode(iface, edit.line));
  AttributePatcher attributes(edit.fields.attributes);
  PatchNode(edit.fields, attributes, iface.nodes[index]);
  return WriteInterface(std::move(iface), {.line = edit.line});
}

Draft::Result Draft::Apply(const WriteLine& edit) {
  RETURN_IF_ERROR(CheckLine(edit.line));
  for (const WriteLine::Crossing& crossing : edit.crossings) {
    ASSIGN_OR_RETURN(const Link* link, track().GetLink(crossing.iface));
    Interface iface = link->iface;
    Node& node = iface.WriteNode(edit.line);
    // A kerb may have been narrowed since the line was made.
    node.t = WithinKerbs(iface, crossing.t);
    if (crossing.baked_speed_mps) {
      node.max_speed_mps = crossing.baked_speed_mps;
      node.speed_is_baked = true;
    }
    RETURN_IF_ERROR(WriteInterface(std::move(iface), {}).status());
  }
  return EditResult{.line = edit.line};
}

Draft::Result Draft::Apply(const DeleteNode& edit) {
  ASSIGN_OR_RETURN(const Link* link, Find(edit.iface));
  Interface iface = link->iface;
  ASSIGN_OR_RETURN(const std::ptrdiff_t index, IndexOfNode(iface, edit.line));
  iface.nodes.erase(iface.nodes.begin() + index);
  return WriteInterface(std::move(iface), {.line = edit.line});
}

}  // namespace trackd
