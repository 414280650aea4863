#include "jobs/export.h"

#include <algorithm>
#include <limits>

#include "compile/cut_model.h"
#include "compile/split_constants.h"
#include "memory/interpreter_plan.h"

namespace circlet {
namespace {

constexpr std::string_view offline_plan_name = "OfflineMemoryAllocation";

// 32-bit words: the format's version, the number of subgraphs, the number of offsets, and the offsets.
Bytes encode(const OfflineOffsets& plan, Index subgraphs) {
  constexpr Index most_bytes = std::numeric_limits<std::int32_t>::max();
  if (plan.bytes > most_bytes) {
    fail(Code::LimitExceeded, "an offline plan holds at most {} bytes of tensors, found {}; drop --offline-plan",
         most_bytes, plan.bytes);
  }
  std::vector<std::int32_t> words = {1, static_cast<std::int32_t>(subgraphs),
                                     static_cast<std::int32_t>(plan.offsets.size())};
  words.insert(words.end(), plan.offsets.begin(), plan.offsets.end());
  return Bytes(std::move(words));
}

// Takes over the old plan's buffer unless something else uses it, so that planning again does not grow the file.
void store_offline_plan(Model& model, const Bytes& bytes) {
  const auto old = std::ranges::find(model.metadata, offline_plan_name, &Metadata::name);
  auto buffer = static_cast<std::uint32_t>(std::max<std::size_t>(model.buffers.size(), 1));  // buffer 0 stays empty
  if (old != model.metadata.end() && old->buffer != 0 && count_buffer_users(model)[old->buffer] == 1) {
    buffer = old->buffer;
  } else {
    model.buffers.resize(buffer + 1);
  }
  model.buffers[buffer] = {bytes};
  std::erase_if(model.metadata, [](const Metadata& entry) { return entry.name == offline_plan_name; });
  model.metadata.push_back({std::string(offline_plan_name), buffer});
}

Index add_offline_plan(Model& model, const Warn& warn) {
  const OfflineOffsets plan = plan_offline(model);
  store_offline_plan(model, encode(plan, std::ssize(model.subgraphs)));
  if (model.subgraphs.size() > 1) {
    warn({.code = Code::RuntimeWrongResult,
          .message = fmt::format("the offline plan covers {} subgraphs, and older versions of TFLite Micro give each "
                                 "the offsets of the first; compare the outputs on your version",
                                 model.subgraphs.size()),
          .severity = Severity::Warning});
  }
  return plan.bytes;
}

}  // namespace

Exported export_model(Model model, const ExportSettings& settings, const Warn& warn) {
  if (!settings.entry.outputs.empty()) {
    Entry entry = choose_entry(model, settings.entry);
    // A plan that is about to be replaced needs no warning that it was dropped.
    model = cut_model(std::move(model), std::move(entry), [&](const Diagnostic& warning) {
      if (!settings.offline_plan || warning.message.find(offline_plan_name) == std::string::npos) warn(warning);
    });
  }
  Exported result{std::move(model)};
  if (settings.offline_plan) result.offline_plan_bytes = add_offline_plan(result.model, warn);
  return result;
}

}  // namespace circlet
