#include "commands/plan_memory/buffers_report.h"

#include <fmt/core.h>

#include "render/escape.h"
#include "render/table.h"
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

}  // namespace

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

}  // namespace circlet::app
