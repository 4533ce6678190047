// Three-way merges of one interface, path, zone or set of settings, from which undo is built.
//
// They work field by field. If Ann moves an interface and Bob then widens it, Ann's undo moves it
// back and keeps Bob's width.
#pragma once

#include <string>
#include <vector>

#include "core/track/model/model.h"
#include "core/track/model/settings.h"
#include "core/track/model/zone.h"

namespace trackd {

// In each, the commit turned `before` into `after`. Each field of `now` that still has the commit's
// value gets the earlier one. The result names the fields that have had another since.
std::vector<std::string> MergeBack(const Interface& before, const Interface& after, Interface& now);
std::vector<std::string> MergeBack(const Path& before, const Path& after, Path& now);
std::vector<std::string> MergeBack(const Zone& before, const Zone& after, Zone& now);
std::vector<std::string> MergeBack(const Settings& before, const Settings& after, Settings& now);

// The same for a value that is one whole. Returns false if it has had another since.
template <typename T>
bool MergeWhole(const T& before, const T& after, T& now) {
  if (before == after || now == before) return true;
  if (now != after) return false;
  now = before;
  return true;
}

}  // namespace trackd
