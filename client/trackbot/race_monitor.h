// Watches a race for contacts, overtakes and cars that get nowhere.
#pragma once

#include "client/trackbot/bot.h"
#include "client/trackbot/running_order.h"

namespace trackd {

// Each call is for one tick. There must be a bot.
class RaceMonitor {
 public:
  // Notes how far the bot at `index` has got, and fails if it is stuck. The bots' ids run
  // from `first_id`.
  absl::Status CheckProgress(Bot& bot, const v1::CarAnswers& answers, int index,
                             std::uint64_t first_id, double now_s);

  // By the cars' own boxes, and not by anything that the server says of them.
  void CountContacts(std::span<Bot> bots);
  void CountOvertakes(std::span<Bot> bots);

 private:
  CarPairs touching_;
  RunningOrder order_;
  double any_got_on_s_ = 0;
};

}  // namespace trackd
