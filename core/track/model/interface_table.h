// The storage behind a Track: a copy-on-write table of interfaces by id.
//
// Each batch of edits works on a copy of the track, and its commit is the difference between the
// two. This table makes both the copy and the comparison cheap, however long the track is.
#pragma once

#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/track/model/model.h"

namespace trackd {

// An interface and its place: each path is a chain of these.
struct Link {
  Interface iface;
  PathId path{};
  InterfaceId previous{};      // None for a path's first interface, even if the path is closed.
  InterfaceId next{};          // Follows from the others' `previous`.
  std::uint64_t revision = 0;  // The last one that changed `iface`.

  bool operator==(const Link&) const = default;
};

// Copies share pages of 64 ids until one of them writes, so a copy that changes a few interfaces
// costs a few pages. Different copies may be used on different threads.
class InterfaceTable {
 public:
  InterfaceTable() = default;
  InterfaceTable(const InterfaceTable& other);
  InterfaceTable& operator=(const InterfaceTable& other);
  InterfaceTable(InterfaceTable&&) = default;
  InterfaceTable& operator=(InterfaceTable&&) = default;
  ~InterfaceTable() = default;

  size_t size() const { return size_; }

  // Null if unknown. Valid until this table next changes.
  const Link* Find(InterfaceId id) const;

  // The link with this id, made if there is none. Valid until this table next changes.
  Link& Write(InterfaceId id);

  void Erase(InterfaceId id);

  // Calls `visit(before, after)`, in order of id, for each link that differs between the tables.
  // One side is null if the other's id is missing there. Shared pages cost nothing.
  static void Compare(const InterfaceTable& before, const InterfaceTable& after,
                      absl::FunctionRef<void(const Link*, const Link*)> visit);

  // Calls `visit` for each link that `other` lacks, or has at another address.
  void ForEachNotSharedWith(const InterfaceTable& other,
                            absl::FunctionRef<void(const Link&)> visit) const;

 private:
  struct Page;

  struct Entry {
    std::uint64_t number;
    std::shared_ptr<Page> page;
  };

  size_t Position(std::uint64_t page_number) const;
  static Page& Own(Entry& entry);

  std::vector<Entry> pages_;  // In rising order of number.
  size_t size_ = 0;
};

}  // namespace trackd
