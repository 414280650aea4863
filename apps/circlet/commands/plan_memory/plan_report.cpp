#include "commands/plan_memory/plan_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "memory/allocator/allocator.h"
#include "render/escape.h"
#include "render/json.h"
#include "render/table.h"
#include "term/text.h"
#include "term/units.h"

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

// The first step at which the most bytes are alive, over every copy of every arena.
struct Peak {
  std::int64_t step = 0;
  std::int64_t bytes = 0;
};

Peak find_peak(const Plan& plan) {
  std::map<std::int64_t, std::int64_t> changes;
  for (const Arena& arena : plan.arenas) {
    for (const PlannedBuffer& buffer : arena.buffers) {
      changes[buffer.first] += arena.copies * buffer.bytes;
      changes[buffer.last + 1] -= arena.copies * buffer.bytes;
    }
  }
  Peak peak;
  std::int64_t alive = 0;
  for (const auto& [step, change] : changes) {
    alive += change;
    if (alive > peak.bytes) peak = {step, alive};
  }
  return peak;
}

// A tensor's name may be shortened, but not that of an operator's inner value.
void add_named_row(Table& table, std::string_view name, std::vector<std::string> cells) {
  name.find("operator ") != std::string_view::npos ? table.add_whole(std::move(cells)) : table.add(std::move(cells));
}

Table largest_buffers(const Plan& plan, const Peak& peak) {
  constexpr std::size_t shown = 5;
  struct Alive {
    const PlannedBuffer* buffer;
    int copies;
    std::int64_t bytes;
  };
  std::vector<Alive> alive;
  for (const Arena& arena : plan.arenas) {
    for (const PlannedBuffer& buffer : arena.buffers) {
      if (buffer.first > peak.step || buffer.last < peak.step) continue;
      alive.push_back({&buffer, arena.copies, arena.copies * buffer.bytes});
    }
  }
  std::ranges::stable_sort(alive, std::greater{}, &Alive::bytes);

  Table table({{"Largest buffers", Elastic}, {"Class"}, {"Size", Number}, {"Share", Number}});
  const auto share = [&](std::int64_t bytes) {
    return percent_text(static_cast<double>(bytes) / static_cast<double>(peak.bytes));
  };
  std::int64_t rest = peak.bytes;
  for (const auto& [buffer, copies, bytes] : std::span(alive).first(std::min(shown, alive.size()))) {
    add_named_row(table, buffer->name,
                  {buffer->name, std::string(name_of(buffer->kind)),
                   (copies > 1 ? fmt::format("{} x ", copies) : "") + size_text(buffer->bytes), share(bytes)});
    rest -= bytes;
  }
  if (alive.size() > shown) {
    table.add({counted(static_cast<std::int64_t>(alive.size() - shown), "other"), "", size_text(rest), share(rest)});
  }
  return table;
}

std::string peak_text(const Plan& plan) {
  const Peak peak = find_peak(plan);
  if (peak.bytes == 0) return "";
  const std::string work = peak.step < std::ssize(plan.steps) ? ", " + printable(plan.steps[peak.step]) : "";
  return heading(fmt::format("Peak: {} at step {}{}", size_text(peak.bytes), peak.step, work)) +
         largest_buffers(plan, peak).render();
}

std::int64_t lower_bound_bytes(const Plan& plan) {
  std::int64_t bound = 0;
  for (const Arena& arena : plan.arenas) bound += arena.copies * arena.lower_bound_bytes;
  return bound;
}

std::string total_text(const Plan& plan) {
  const std::int64_t bound = lower_bound_bytes(plan);
  const std::int64_t excess = plan.total_bytes() - bound;
  const std::string distance =
      excess == 0 ? "at"
                  : fmt::format("{} ({}) above", size_text(excess),
                                percent_text(static_cast<double>(excess) / static_cast<double>(bound)));
  return fmt::format("Total: {} ({}), {} the lower bound", size_text(plan.total_bytes()),
                     counted(plan.total_bytes(), "byte"), distance);
}

Table class_table(const Plan& plan, PlanMode mode) {
  Table table({{"Class"}, {"Buffers", Number}, {"At its peak", Number}, {"Without reuse", Number}});
  for (std::size_t kind = 0; kind < tensor_class_names.size(); ++kind) {
    const ClassUse use = class_use(plan, kind);
    if (use.buffers == 0 && mode != PlanMode::Train) continue;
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
    add_named_row(table, buffer.name,
                  {buffer.name, std::string(name_of(buffer.kind)), grouped(buffer.bytes), grouped(buffer.offset),
                   fmt::format("{}-{}", buffer.first, buffer.last)});
  }
  return table;
}

Table step_table(const Plan& plan) {
  Table table({{"", Number}, {"", Elastic}});
  for (std::size_t step = 0; step < plan.steps.size(); ++step)
    table.add_whole({std::to_string(step), plan.steps[step]});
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

std::string plan_title(const Plan& plan, PlanMode mode) {
  if (mode == PlanMode::Train) return "Training plan: " + plan_summary(plan);
  return fmt::format("Inference plan: {} of tensor memory", size_text(plan.total_bytes()));
}

std::vector<std::string> plan_notes(const Plan& plan, PlanMode mode) {
  if (mode == PlanMode::Inference) {
    return {
        "This counts tensors in the shapes that the file declares, and not an interpreter's own bookkeeping or its "
        "kernels' scratch, which --runtime adds. Constants stay in the file."};
  }
  if (!plan.budget_bytes) return {};
  const std::string budget = size_text(*plan.budget_bytes);
  if (plan.savings.empty()) return {fmt::format("The fastest plan fits the budget of {}.", budget)};
  return {fmt::format("To fit the budget of {}: {}.", budget, join(plan.savings, "; ")),
          fmt::format("A step takes an estimated {:.2f} times as long as without a budget.", plan.estimated_slowdown)};
}

std::string plan_text(const Plan& plan, bool list_buffers, PlanMode mode) {
  std::string text = plan_title(plan, mode) + "\n";
  for (const std::string& note : plan_notes(plan, mode)) text += fitted(printable(note), Stream::Out) + "\n";
  if (list_buffers) {
    text += heading("Steps") + step_table(plan).render();
    for (const Arena& arena : plan.arenas) {
      text += heading("Buffers of " + printable(arena.name)) + buffer_table(arena).render();
    }
  }
  text += heading("Tensor classes") + class_table(plan, mode).render() + peak_text(plan);
  text += heading("Arenas") + arena_table(plan).render();
  if (plan.mapped_bytes > 0) {
    text += fmt::format("\nMapped: {} of weights are read from the model's file, outside the total\n",
                        size_text(plan.mapped_bytes));
  }
  return text + heading(total_text(plan));
}

std::string plan_json(const Plan& plan, PlanMode mode, const std::optional<std::vector<std::string>>& selection) {
  return plan_document(plan, mode, selection, plan_notes(plan, mode)).text() + "\n";
}

Json plan_document(const Plan& plan, PlanMode mode, const std::optional<std::vector<std::string>>& selection,
                   const std::vector<std::string>& notes) {
  const auto class_json = [&](std::size_t kind) {
    const ClassUse use = class_use(plan, kind);
    return Json::object({{"class", tensor_class_names[kind]},
                         {"buffers", use.buffers},
                         {"bytes", use.bytes},
                         {"peak_bytes", use.peak_bytes}});
  };
  const Peak peak = find_peak(plan);
  return document_object({{"mode", mode == PlanMode::Train ? "train" : "inference"},
                          {"total_bytes", plan.total_bytes()},
                          {"lower_bound_bytes", lower_bound_bytes(plan)},
                          {"mapped_bytes", plan.mapped_bytes},
                          {"peak", Json::object({{"step", peak.step}, {"bytes", peak.bytes}})},
                          {"budget_bytes", plan.budget_bytes},
                          {"selection", selection},
                          {"savings", plan.savings},
                          {"estimated_slowdown", plan.estimated_slowdown},
                          {"notes", notes},
                          {"threads", plan.threads},
                          {"micro_batch", plan.micro_batch},
                          {"threads_share_operators", plan.threads_share_operators},
                          {"classes", Json::indexed(tensor_class_names.size(), class_json)},
                          {"arenas", Json::array(plan.arenas, arena_json)},
                          {"steps", plan.steps}});
}

// The name comes first, where its quotes also hold in a spreadsheet that splits at semicolons.
std::string plan_csv(const Plan& plan) {
  std::string text = "name,class,arena,copies,bytes,offset,first,last\n";
  for (const Arena& arena : plan.arenas) {
    for (const PlannedBuffer& buffer : arena.buffers) {
      text += fmt::format("{},{},{},{},{},{},{},{}\n", csv_text(buffer.name), name_of(buffer.kind), arena.name,
                          arena.copies, buffer.bytes, buffer.offset, buffer.first, buffer.last);
    }
  }
  return text;
}

}  // namespace circlet::app
