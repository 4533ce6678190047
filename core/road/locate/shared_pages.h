// Storage for what is precomputed for each step of a road. It is cut into pages by StepKey, and a
// copy shares them until it writes, so an edit costs only the pages that it changes.
#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "core/track/model/layout_change.h"

namespace trackd {

inline constexpr StepKey kPageSteps = 64;

// `Page` has data(). While a copy is being written, the one that it was copied from must stay
// alive.
template <typename Page>
class SharedPages {
 public:
  using Items = decltype(std::declval<const Page&>().data());

  size_t size() const { return items_.size(); }

  // Makes room for these keys. New pages are missing until they are written.
  void Cover(const StepKeys& keys) {
    items_.resize((keys.count() + kPageSteps - 1) / kPageSteps);
    groups_.resize((items_.size() + kGroupPages - 1) / kGroupPages);
  }

  // The page's data(), in one load.
  Items operator[](size_t number) const { return items_[number]; }

  // Null if it is missing.
  const Page* Find(size_t number) const {
    const std::shared_ptr<Group>& group = groups_[number / kGroupPages];
    return group != nullptr ? (*group)[number % kGroupPages].get() : nullptr;
  }

  void Put(size_t number, Page page) {
    std::shared_ptr<Page>& own = OwnGroupOf(number)[number % kGroupPages];
    own = std::make_shared<Page>(std::move(page));
    items_[number] = own->data();
  }

  // For writing to its items, which must stay where they are.
  Page& Own(size_t number) {
    Page& page = Unshared(OwnGroupOf(number)[number % kGroupPages]);
    items_[number] = page.data();
    return page;
  }

 private:
  // A copy counts one reference for each group, where one for each page would take most of its
  // time.
  static constexpr size_t kGroupPages = 32;
  using Group = std::array<std::shared_ptr<Page>, kGroupPages>;

  template <typename T>
  static T& Unshared(std::shared_ptr<T>& value) {
    if (value.use_count() != 1)
      value = value != nullptr ? std::make_shared<T>(*value) : std::make_shared<T>();
    return *value;
  }

  Group& OwnGroupOf(size_t number) { return Unshared(groups_[number / kGroupPages]); }

  std::vector<Items> items_;
  std::vector<std::shared_ptr<Group>> groups_;
};

}  // namespace trackd
