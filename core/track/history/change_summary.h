// Describes a commit in words, for the history list, undo's answer and the diff of two revisions.
#pragma once

#include <string>

#include "core/track/model/workspace.h"

namespace trackd {

// What a commit did, in one short line for people: "changed width_m of interface 17".
std::string Summarise(const Change& change, const Change& inverse);

// Each field that differs, by its name in the API, such as "width_m" or "nodes.2.t".
std::vector<std::string> DifferingFields(const Interface& before, const Interface& after);
std::vector<std::string> DifferingFields(const Zone& before, const Zone& after);

}  // namespace trackd
