// What a whole speed query, and preparing a revision for queries, cost in process.
#include <fmt/core.h>

#include "core/drive/speed.h"
#include "tests/bench/bench.h"
#include "tests/support/shapes.h"

namespace trackd {

void BenchQueries(Report& /*report*/) {
  Report::Heading("Speed queries, interfaces 5 m apart");
  for (const size_t count : {1000, 10'000, 100'000}) {
    Random random(count);
    const Track track = ClosedTrack(WindingLoop(random, count, 5.0 * static_cast<double>(count)));
    const Guide guide(track);
    std::vector<SpeedQuery> queries(10'000, {.profile = {*FindVehicle("gt")}, .look_ahead_m = 15});
    for (SpeedQuery& query : queries)
      query.position = guide.road().middles()[random.Below(count)] + Horizontal(random.Within(3));
    const auto ask_all = [&] {
      double sum = 0;
      for (const SpeedQuery& query : queries) sum += guide.Answer({}, query)->target_speed_mps;
      return sum;
    };
    Report::Time(fmt::format("{} interfaces, no hint", count), queries.size(), ask_all);
    for (SpeedQuery& query : queries) {
      const SpeedAnswer answer = *guide.Answer({}, query);
      query.hint = answer.hint;
      query.position = query.position + answer.direction;  // A tick later, at 60 m/s.
    }
    Report::Time(fmt::format("{} interfaces, hinted", count), queries.size(), ask_all);
    Report::Time(fmt::format("{} interfaces, index and envelope, each", count), count,
                 [&] { return Guide(track).road().paths()[0].length_m; });
  }
}

}  // namespace trackd
