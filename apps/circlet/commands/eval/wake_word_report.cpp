#include "commands/eval/wake_word_report.h"

#include <fmt/core.h>

#include "jobs/infer/call_scores.h"
#include "render/table.h"
#include "term/terminal.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {

std::string wake_word_text(const WakeWordErrors& errors) {
  Table table({{"Threshold", Table::Number},
               {"False accepts", Table::Number},
               {"An hour", Table::Number},
               {"Misses", Table::Number},
               {"Miss rate", Table::Number}});
  for (const WakeWordErrors::AtThreshold& row : errors.rows) {
    const std::optional<double> hourly = errors.false_accepts_per_hour(row), missed = errors.miss_rate(row);
    table.add({fmt::format("{:.2f}", row.threshold), grouped(row.false_accepts),
               hourly ? fmt::format("{:.2f}", *hourly) : "-", grouped(row.misses), share_text(missed)});
  }
  return heading(fmt::format("Wake word '{}': {} of it, and {} of other sound", printable(errors.name),
                             counted(errors.word_clips, "clip"), duration_text(errors.other_seconds))) +
         table.render() + fmt::format("  After a false accept, no other counts for {} s\n", refractory_seconds);
}

Json wake_word_json(const WakeWordErrors& errors) {
  const auto row_json = [&](const WakeWordErrors::AtThreshold& row) {
    return Json::object({{"threshold", row.threshold},
                         {"false_accepts", row.false_accepts},
                         {"false_accepts_per_hour", Json::or_null(errors.false_accepts_per_hour(row))},
                         {"misses", row.misses},
                         {"miss_rate", Json::or_null(errors.miss_rate(row))}});
  };
  return Json::object({{"class", errors.name},
                       {"word_clips", errors.word_clips},
                       {"other_seconds", errors.other_seconds},
                       {"refractory_seconds", refractory_seconds},
                       {"thresholds", Json::array(errors.rows, row_json)}});
}

}  // namespace circlet::app
