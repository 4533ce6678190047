#include "core/track/model/interface_table.h"

#include <atomic>
#include <bit>

namespace trackd {
namespace {

constexpr std::uint64_t kPageSize = 64;

std::uint64_t PageOf(InterfaceId id) { return Number(id) / kPageSize; }
std::uint64_t BitOf(InterfaceId id) { return std::uint64_t{1} << (Number(id) % kPageSize); }

}  // namespace

struct InterfaceTable::Page {
  std::uint64_t present = 0;
  std::vector<Link> links;  // One for each bit of `present`, lowest first.

  // Set for good when a second table gets the page. A count of references would not do: seeing it
  // fall to one does not order our writes after the other table's reads.
  std::atomic<bool> frozen = false;

  int Rank(std::uint64_t bit) const { return std::popcount(present & (bit - 1)); }
  const Link* Find(std::uint64_t bit) const {
    return (present & bit) != 0 ? &links[Rank(bit)] : nullptr;
  }
};

InterfaceTable::InterfaceTable(const InterfaceTable& other)
    : pages_(other.pages_), size_(other.size_) {
  for (const Entry& entry : pages_) entry.page->frozen.store(true, std::memory_order_relaxed);
}

InterfaceTable& InterfaceTable::operator=(const InterfaceTable& other) {
  if (this != &other) *this = InterfaceTable(other);
  return *this;
}

size_t InterfaceTable::Position(std::uint64_t page_number) const {
  if (!pages_.empty()) {
    // Ids are handed out in sequence, so pages seldom have gaps.
    const std::uint64_t guess = page_number - pages_[0].number;
    if (guess < pages_.size() && pages_[guess].number == page_number) return guess;
  }
  return std::partition_point(pages_.begin(), pages_.end(),
                              [&](const Entry& entry) { return entry.number < page_number; }) -
         pages_.begin();
}

InterfaceTable::Page& InterfaceTable::Own(Entry& entry) {
  if (entry.page->frozen.load(std::memory_order_relaxed)) {
    auto copy = std::make_shared<Page>();
    copy->present = entry.page->present;
    copy->links = entry.page->links;
    entry.page = std::move(copy);
  }
  return *entry.page;
}

const Link* InterfaceTable::Find(InterfaceId id) const {
  const size_t at = Position(PageOf(id));
  if (at == pages_.size() || pages_[at].number != PageOf(id)) return nullptr;
  return pages_[at].page->Find(BitOf(id));
}

Link& InterfaceTable::Write(InterfaceId id) {
  auto entry = pages_.begin() + static_cast<std::ptrdiff_t>(Position(PageOf(id)));
  if (entry == pages_.end() || entry->number != PageOf(id)) {
    entry = pages_.insert(entry, {PageOf(id), std::make_shared<Page>()});
  }
  Page& page = Own(*entry);
  const int rank = page.Rank(BitOf(id));
  if ((page.present & BitOf(id)) == 0) {
    page.present |= BitOf(id);
    page.links.emplace(page.links.begin() + rank)->iface.id = id;
    ++size_;
  }
  return page.links[rank];
}

void InterfaceTable::Erase(InterfaceId id) {
  if (Find(id) == nullptr) return;
  const auto entry = pages_.begin() + static_cast<std::ptrdiff_t>(Position(PageOf(id)));
  Page& page = Own(*entry);
  page.links.erase(page.links.begin() + page.Rank(BitOf(id)));
  page.present &= ~BitOf(id);
  --size_;
  if (page.present == 0) pages_.erase(entry);
}

void InterfaceTable::ForEachNotSharedWith(const InterfaceTable& other,
                                          absl::FunctionRef<void(const Link&)> visit) const {
  auto theirs = other.pages_.begin();
  for (const Entry& entry : pages_) {
    while (theirs != other.pages_.end() && theirs->number < entry.number) ++theirs;
    if (theirs != other.pages_.end() && theirs->page == entry.page) continue;
    for (const Link& link : entry.page->links) visit(link);
  }
}

void InterfaceTable::Compare(const InterfaceTable& before, const InterfaceTable& after,
                             absl::FunctionRef<void(const Link*, const Link*)> visit) {
  static const Page kMissing;
  auto old_entry = before.pages_.begin();
  auto new_entry = after.pages_.begin();
  while (old_entry != before.pages_.end() || new_entry != after.pages_.end()) {
    const std::uint64_t old_number = old_entry != before.pages_.end() ? old_entry->number : ~0ULL;
    const std::uint64_t new_number = new_entry != after.pages_.end() ? new_entry->number : ~0ULL;
    const Page& old_page = old_number <= new_number ? *(old_entry++)->page : kMissing;
    const Page& new_page = new_number <= old_number ? *(new_entry++)->page : kMissing;
    if (&old_page == &new_page) continue;
    for (std::uint64_t left = old_page.present | new_page.present; left != 0; left &= left - 1) {
      const Link* was = old_page.Find(left & ~(left - 1));
      const Link* is = new_page.Find(left & ~(left - 1));
      if (was == nullptr || is == nullptr || *was != *is) visit(was, is);
    }
  }
}

}  // namespace trackd
