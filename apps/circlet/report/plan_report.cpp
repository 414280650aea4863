#include "report/plan_report.h"

#include <fmt/core.h>

#include "memory/allocator.h"
#include "report/json.h"
#include "report/table.h"
#include "report/text.h"
#include "report/units.h"

namespace circlet::app {
namespace {

using enum Table::Kind;

// Over every copy of every arena.
struct ClassUse {
  std::int64_t buffers = 0;
  std::int64_t bytes = 0;       // if no buffer reused another's space
  std::int64_t peak_bytes = 0;  // the most alive at once
};

ClassUse class_use(const Plan& plan, std::size_t kind) {
  ClassUse use;
  for (const Arena& arena : plan.arenas) {
    std::vector<Interval> intervals;
    for (const PlannedBuffer& buffer : arena.buffers) {
      if (buffer.kind != static_cast<TensorClass>(kind)) continue;
      intervals.push_back({buffer.bytes, buffer.first, buffer.last});
      use.buffers += arena.copies;
      use.bytes += arena.copies * buffer.bytes;
    }
    use.peak_bytes += arena.copies * peak_bytes(intervals, 1);
  }
  return use;
}

Table class_table(const Plan& plan) {
  Table table({{"Class"}, {"Buffers", Number}, {"At its peak", Number}, {"Without reuse", Number}});
  for (std::size_t kind = 0; kind < tensor_class_names.size(); ++kind) {
    const ClassUse use = class_use(plan, kind);
    table.add(
        {std::string(tensor_class_names[kind]), grouped(use.buffers), size_text(use.peak_bytes), size_text(use.bytes)});
  }
  return table;
}

Table arena_table(const Plan& plan) {
  Table table({{"Arena", Elastic},
               {"Buffers", Number},
               {"Size", Number},
               {"Lower bound", Number},
               {"Copies", Number},
               {"Total", Number}});
  for (const Arena& arena : plan.arenas) {
    table.add({arena.name, grouped(std::ssize(arena.buffers)), size_text(arena.bytes),
               size_text(arena.lower_bound_bytes), grouped(arena.copies), size_text(arena.copies * arena.bytes)});
  }
  return table;
}

Table buffer_table(const Arena& arena) {
  Table table({{"Name", Elastic}, {"Class"}, {"Bytes", Number}, {"Offset", Number}, {"Steps", Number}});
  for (const PlannedBuffer& buffer : arena.buffers) {
    table.add({buffer.name, std::string(name_of(buffer.kind)), grouped(buffer.bytes), grouped(buffer.offset),
               fmt::format("{}-{}", buffer.first, buffer.last)});
  }
  return table;
}

Table step_table(const Plan& plan) {
  Table table({{"", Number}, {"", Elastic}});
  for (std::size_t step = 0; step < plan.steps.size(); ++step) table.add({std::to_string(step), plan.steps[step]});
  return table;
}

Json buffer_json(const PlannedBuffer& buffer) {
  return Json::object({{"name", buffer.name},
                       {"class", name_of(buffer.kind)},
                       {"bytes", buffer.bytes},
                       {"offset", buffer.offset},
                       {"first", buffer.first},
                       {"last", buffer.last}});
}

Json arena_json(const Arena& arena) {
  return Json::object({{"name", arena.name},
                       {"copies", arena.copies},
                       {"bytes", arena.bytes},
                       {"lower_bound_bytes", arena.lower_bound_bytes},
                       {"buffers", Json::array(arena.buffers, buffer_json)}});
}

}  // namespace

std::string plan_summary(const Plan& plan) {
  return fmt::format(
      "{} of tensor memory, {}{}, micro-batch {}", size_text(plan.total_bytes()), counted(plan.threads, "thread"),
      plan.threads_share_operators && plan.threads > 1 ? " sharing each operator" : "", plan.micro_batch);
}

std::string plan_text(const Plan& plan, bool list_buffers) {
  std::string text = fmt::format("Training plan: {}\n", plan_summary(plan));
  if (list_buffers) {
    text += heading("Steps") + step_table(plan).render();
    for (const Arena& arena : plan.arenas) {
      text += heading("Buffers of " + printable(arena.name)) + buffer_table(arena).render();
    }
  }
  text += heading("Tensor classes") + class_table(plan).render();
  text += heading("Arenas") + arena_table(plan).render();
  return text +
         heading(fmt::format("Total: {} ({})", size_text(plan.total_bytes()), counted(plan.total_bytes(), "byte")));
}

std::string plan_json(const Plan& plan) {
  const auto class_json = [&](std::size_t kind) {
    const ClassUse use = class_use(plan, kind);
    return Json::object({{"class", tensor_class_names[kind]},
                         {"buffers", use.buffers},
                         {"bytes", use.bytes},
                         {"peak_bytes", use.peak_bytes}});
  };
  return document({{"total_bytes", plan.total_bytes()},
                   {"threads", plan.threads},
                   {"micro_batch", plan.micro_batch},
                   {"threads_share_operators", plan.threads_share_operators},
                   {"classes", Json::indexed(tensor_class_names.size(), class_json)},
                   {"arenas", Json::array(plan.arenas, arena_json)},
                   {"steps", plan.steps}});
}

}  // namespace circlet::app
