// SuperTuxKart's graph.xml, taken apart into runs of quads.
#pragma once

#include <optional>
#include <vector>

#include "core/formats/base/xml_file.h"

namespace trackd {

// What becomes one path. The first is the main one.
struct QuadRun {
  // A quad of a run, by their indexes.
  struct Joint {
    size_t run = 0;
    size_t index = 0;
  };

  std::vector<std::uint32_t>
      quads;  // Empty for an edge that leads straight from one quad to another.
  bool closed = false;
  std::optional<Joint> from;
  std::optional<Joint> rejoin;
  std::string name;
};

// There is at least one run, and the first has quads.
absl::StatusOr<std::vector<QuadRun>> ReadQuadRuns(const XmlFile& graph, size_t quad_count,
                                                  size_t max_nodes,
                                                  std::vector<std::string>& notes);

}  // namespace trackd
