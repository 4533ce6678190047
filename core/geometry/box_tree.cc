#include "core/geometry/box_tree.h"

namespace trackd {

struct BoxTree::Item {
  std::array<float, 3> centre;
  uint32_t index;
};

namespace {

// Orders `items` so that each run of `group` of them is compact, by halving along the longest axis.
template <typename Item>
void Cluster(std::span<Item> items, size_t group) {
  if (items.size() <= group) return;
  std::array<float, 3> low = items[0].centre;
  std::array<float, 3> extent = low;
  for (const Item& item : items) {
    for (size_t axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], item.centre[axis]);
      extent[axis] = std::max(extent[axis], item.centre[axis]);
    }
  }
  for (size_t axis = 0; axis < 3; ++axis) extent[axis] -= low[axis];
  const auto axis = std::max_element(extent.begin(), extent.end()) - extent.begin();
  const size_t half = (items.size() + group - 1) / group / 2 * group;
  std::nth_element(
      items.begin(), items.subspan(half).begin(), items.end(),
      [axis](const Item& a, const Item& b) { return a.centre[axis] < b.centre[axis]; });
  Cluster(items.first(half), group);
  Cluster(items.subspan(half), group);
}

}  // namespace

BoxTree::BoxTree(std::span<const Box> boxes) {
  if (boxes.empty()) return;
  Box all;
  for (const Box& box : boxes) all.Add(box);
  origin_ = all.Centre();
  std::vector<Item> items;
  items.reserve(boxes.size());
  for (uint32_t i = 0; i < boxes.size(); ++i) {
    const Vec3 centre = boxes[i].Centre() - origin_;
    items.push_back(
        {{static_cast<float>(centre.x), static_cast<float>(centre.y), static_cast<float>(centre.z)},
         i});
  }
  nodes_.reserve(boxes.size() / (kWidth - 1) + kWidth);
  seats_.resize(boxes.size());
  Build(items, boxes);
}

void BoxTree::Update(uint32_t index, const Box& box) {
  Box local{box.low - origin_, box.high - origin_};
  for (uint32_t seat = seats_[index];; seat = nodes_[seat / kWidth].seat) {
    Node& node = nodes_[seat / kWidth];
    SetLane(node.boxes[seat % kWidth / 4].low, seat % 4, local.low);
    SetLane(node.boxes[seat % kWidth / 4].high, seat % 4, local.high);
    if (seat < kWidth) return;
    local = {};
    for (uint32_t i = 0; i < node.count; ++i) {
      for (const Point4& corner : {node.boxes[i / 4].low, node.boxes[i / 4].high}) {
        local.Add(Vec3{corner.x[i % 4], corner.y[i % 4], corner.z[i % 4]});
      }
    }
  }
}

Box BoxTree::Build(std::span<Item> items, std::span<const Box> boxes) {
  size_t group = 1;
  while (group * kWidth < items.size()) group *= kWidth;
  Cluster(items, group);

  const size_t index = nodes_.size();
  nodes_.emplace_back();
  Box all;
  for (size_t i = 0; i < kWidth; ++i) {
    const size_t count = std::min(group, items.size());
    Box box{{kFarLane, kFarLane, kFarLane}, {kFarLane, kFarLane, kFarLane}};
    if (count > 0) {
      const auto child = static_cast<uint32_t>(count == 1 ? items[0].index : nodes_.size());
      box = count == 1 ? boxes[child] : Build(items.first(count), boxes);
      (count == 1 ? seats_[child] : nodes_[child].seat) = index * kWidth + i;
      nodes_[index].children[i] = count == 1 ? kLeaf | child : child;
      ++nodes_[index].count;
      all.Add(box);
    }
    FourBoxes& four = nodes_[index].boxes[i / 4];
    SetLane(four.low, i % 4, box.low - origin_);
    SetLane(four.high, i % 4, box.high - origin_);
    items = items.subspan(count);
  }
  return all;
}

}  // namespace trackd
