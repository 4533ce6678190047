#include "core/track/model/interface_order.h"

namespace trackd {

bool InterfaceOrder::Precedes(InterfaceId first, InterfaceId second) {
  const auto is_ranked = [&] { return ranks_.contains(first) && ranks_.contains(second); };
  if (!is_ranked() && walked_ > track_.interfaces().size()) {
    Forget();
    ranks_.reserve(track_.interfaces().size());
    for (const auto& [id, chain] : track_.paths()) {
      track_.ForEachIn(chain,
                       [&](const Link& link) { ranks_.emplace(link.iface.id, ranks_.size()); });
    }
    visits_ += ranks_.size();
  }
  if (is_ranked()) return ranks_.at(first) < ranks_.at(second);
  for (const Link* link = track_.interfaces().Find(first); link != nullptr;
       link = track_.interfaces().Find(link->next)) {
    ++walked_;
    ++visits_;
    if (link->next == second) return true;
  }
  return false;
}

void InterfaceOrder::Forget() {
  ranks_.clear();
  walked_ = 0;
}

}  // namespace trackd
