// The files that go with the one that a user names.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace trackd {

// The side files that a model names and that lie in its own folder or below, relative to that.
// A model may come from anyone, so it cannot make trackctl send a file from elsewhere.
std::vector<std::filesystem::path> SideFilesOf(const std::filesystem::path& model,
                                               std::string_view content);

// The same for a track: its graph, its pit lane, its buffers or its tilesets. Only a tileset may
// lie in any folder, and only if its content shows it to be one.
std::vector<std::filesystem::path> SideFilesOfTrack(const std::filesystem::path& track,
                                                    std::string_view content);

// `path`, unless that is a game's folder of one track, or its graph.
std::filesystem::path TrackFileAt(const std::filesystem::path& path);

// Where a track's side file lies whose name is usually `usual`: quads.xml has graph.xml, and a.xml
// has a.graph.xml.
std::filesystem::path SideFileFor(const std::filesystem::path& track, std::string_view usual);

}  // namespace trackd
