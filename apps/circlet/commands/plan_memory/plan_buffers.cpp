#include "commands/plan_memory/plan_buffers.h"

#include <algorithm>

#include <fmt/core.h>
#include <string>
#include "cli/flag_groups.h"
#include "commands/plan_memory/plan_report.h"
#include "jobs/pack/pack_buffers.h"
#include "memory/plan.h"
#include "render/escape.h"
#include "render/table.h"
#include "settings/values.h"
#include "term/terminal.h"
#include "term/units.h"

namespace circlet::app {
namespace {

Table offset_table(const Arena& arena) {
  using enum Table::Kind;
  Table table({{"Id", Elastic}, {"Lower", Number}, {"Upper", Number}, {"Size", Number}, {"Offset", Number}});
  for (const PlannedBuffer& buffer : arena.buffers) {
    table.add(
        {buffer.name, grouped(buffer.first), grouped(buffer.last + 1), grouped(buffer.bytes), grouped(buffer.offset)});
  }
  return table;
}

std::string buffers_text(const Arena& arena, bool list_buffers) {
  const std::string text = (list_buffers ? offset_table(arena).render() + "\n" : "") +
                           fmt::format("{} in {} ({})\n", counted(std::ssize(arena.buffers), "buffer"),
                                       size_text(arena.bytes), counted(arena.bytes, "byte"));
  if (arena.bytes == arena.lower_bound_bytes) return text + "That is the lower bound.\n";
  const double excess = static_cast<double>(arena.bytes) / static_cast<double>(arena.lower_bound_bytes) - 1;
  return text + fmt::format("That is {} above the lower bound of {}.\nA longer --time-limit may find less.\n",
                            percent_text(excess), counted(arena.lower_bound_bytes, "byte"));
}

std::string buffers_csv(const Arena& arena) {
  std::string text = "id,lower,upper,size,offset\n";
  for (const PlannedBuffer& buffer : arena.buffers) {
    text += fmt::format("{},{},{},{},{}\n", csv_text(buffer.name), buffer.first, buffer.last + 1, buffer.bytes,
                        buffer.offset);
  }
  return text;
}

void check_buffer_flags(const Request& request) {
  if (!request.buffers_path) {
    if (request.search.seconds) fail(Code::Usage, "--time-limit needs --buffers; a model's plan is bounded by work");
    return;
  }
  if (request.format == ReportFormat::Html) fail(Code::Usage, "--buffers writes text, json or csv, and not html");
  const std::vector<Flag> general = general_flags().flags;
  for (const std::string& flag : request.given_flags) {
    if (flag == "--buffers" || flag == "--time-limit" || std::ranges::count(general, flag, &Flag::name) > 0) continue;
    fail(Code::Usage, "{} is for a MODEL, and does not go with --buffers", flag);
  }
}

}  // namespace

FlagGroup buffer_list_flags() {
  const Flag buffers{.name = "--buffers",
                     .value_name = "FILE.csv",
                     .help =
                         "Pack these buffers into one arena, in place of MODEL. The columns are id, lower, upper "
                         "(excluded) and size; --format csv adds offset.",
                     .set = [](Request& r, const std::string& value) { r.buffers_path = value; },
                     .occurs = Occurs::InPlaceOfModel};
  const Flag time_limit{
      "--time-limit", "SECONDS",
      "Search this long for a lower packing of --buffers, or until the lower bound is reached. "
      "Without it, the search is brief and repeatable.",
      [](Request& r, const std::string& value) { r.search.seconds = parse_real(value, RealRange::NonNegative); }};
  return {"Buffer lists", {buffers, time_limit}, check_buffer_flags};
}

int plan_buffers(const Request& request) {
  const Plan plan = pack_buffers(request.buffers_path.value_or(""), request.search);
  const Arena& arena = plan.arenas.front();
  switch (request.format) {
    case ReportFormat::Json: print(plan_json(plan)); break;
    case ReportFormat::Csv: print(buffers_csv(arena)); break;
    default: print(buffers_text(arena, request.verbosity == Verbosity::Verbose));
  }
  return 0;
}

}  // namespace circlet::app
