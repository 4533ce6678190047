#include "core/optimize/selection.h"

#include "core/base/errors.h"
#include "core/track/edit/draft.h"
#include "core/world/world.h"

namespace trackd {

absl::StatusOr<Selection> Select(const Layout& layout, const Range& range) {
  const World world;
  ASSIGN_OR_RETURN(const std::vector<Stretch> stretches,
                   Draft({layout.track()}, world).Select(range));
  Selection selection{.slots = std::vector<bool>(layout.sections().size())};
  for (const Stretch& stretch : stretches) {
    ASSIGN_OR_RETURN(const std::uint32_t path, layout.IndexOf(stretch.path));
    if (layout.paths()[path].length_m == 0) continue;
    selection.paths.push_back(path);
    for (const Interface& interface : stretch.interfaces)
      selection.slots[layout.SlotOf(interface.id)] = true;
  }
  return selection;
}

}  // namespace trackd
