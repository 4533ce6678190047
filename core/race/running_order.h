// Cars in order of a number that changes a little in each tick. A car moves past only those that it
// has overtaken, so a stream's tick costs what its own cars do, however many others are in the
// race.
#pragma once

#include <algorithm>
#include <vector>

namespace trackd {

// The highest number comes first, and of equals the Car with the lower `name`. Each Car's member
// `kIndex` is kept at its position. Not thread-safe.
template <typename Car, size_t Car::* kIndex>
class RunningOrder {
 public:
  size_t size() const { return items_.size(); }
  Car& operator[](size_t index) const { return *items_[index].car; }
  double NumberAt(size_t index) const { return items_[index].number; }

  // Changes come between Begin() and End(), and only outside those are the cars sure to be in
  // order. If too many change places, End() sorts them all.
  void Begin(size_t changes) { moves_left_ = 8 * changes + items_.size(); }

  void Add(Car& car, double number) {
    car.*kIndex = items_.size();
    items_.push_back({number, &car});
    Change(car, number);
  }

  void Change(Car& car, double number) {
    size_t at = car.*kIndex;
    const Item item{number, &car};
    for (; moves_left_ > 0 && at > 0 && item < items_[at - 1]; --at, --moves_left_)
      Put(items_[at - 1], at);
    for (; moves_left_ > 0 && at + 1 < size() && items_[at + 1] < item; ++at, --moves_left_)
      Put(items_[at + 1], at);
    Put(item, at);
  }

  void End() {
    if (moves_left_ > 0) return;
    std::sort(items_.begin(), items_.end());
    Renumber();
  }

  template <typename Predicate>
  void RemoveIf(const Predicate& leaves) {
    std::erase_if(items_, [&](const Item& item) { return leaves(*item.car); });
    Renumber();
  }

 private:
  struct Item {
    bool operator<(const Item& other) const {
      return number != other.number ? number > other.number : car->name < other.car->name;
    }

    double number;
    Car* car;
  };

  void Put(Item item, size_t at) {
    items_[at] = item;
    item.car->*kIndex = at;
  }

  void Renumber() {
    for (size_t at = 0; at < size(); ++at) items_[at].car->*kIndex = at;
  }

  std::vector<Item> items_;
  size_t moves_left_ = 0;
};

}  // namespace trackd
