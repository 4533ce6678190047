// usage: write_sample FILE [level]
// Writes the sample circuit's shipping file, for tests that have no server.
#include <fstream>

#include "core/formats/samples/sample_circuit.h"
#include "core/ship/shipped_track.h"

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const trackd::Track hilly = trackd::MakeSampleCircuit().track;
  trackd::Track level = hilly;
  for (const auto& [id, chain] : hilly.paths()) {
    hilly.ForEachIn(chain, [&](const trackd::Link& link) {
      trackd::Interface iface = link.iface;
      iface.position.y = 0;
      iface.rotation = trackd::LookAlong(Horizontal(iface.look()));
      level.Replace(iface);
    });
  }
  std::ofstream file(argv[1], std::ios::binary);
  file << trackd::WriteShippedTrack({argc > 2 ? level : hilly});
  return file.flush() ? 0 : 1;
}
