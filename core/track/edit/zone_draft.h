// A track's zones while a batch edits them.
//
// A Track copies all its zones whenever one is written, and cannot look them up by interface. This
// class collects a batch's changes and writes them at once, so that each edit costs little however
// many zones there are.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/track/model/track.h"

namespace trackd {

// The track must outlive it. Call Flush() before anything else reads or writes the track's zones.
class ZoneDraft {
 public:
  explicit ZoneDraft(Track& track) : track_(track) {}
  ZoneDraft(const ZoneDraft&) = delete;
  ZoneDraft& operator=(const ZoneDraft&) = delete;

  size_t size() const { return track_.zones().size() + created_ - erased_; }

  // NOT_FOUND if unknown. The result is valid until the zones next change.
  absl::StatusOr<const Zone*> Get(ZoneId id) const;

  // The zones whose first or last interface this is, in order of id.
  std::vector<Zone> WithEnd(InterfaceId iface);

  // Adds a zone, or changes the one with its id.
  void Put(const Zone& zone);

  // Takes a known zone.
  void Erase(ZoneId id);

  void Flush();

 private:
  const Zone* Find(ZoneId id) const;
  void NoteEnds(const Zone& zone);

  Track& track_;
  std::map<ZoneId, std::optional<Zone>> changed_;  // Without a value, it is erased.
  size_t created_ = 0;
  size_t erased_ = 0;
  // Made when it is first needed. It may list a zone twice, or at an end that it has since left.
  std::optional<absl::flat_hash_map<InterfaceId, absl::InlinedVector<ZoneId, 2>>> by_end_;
};

}  // namespace trackd
