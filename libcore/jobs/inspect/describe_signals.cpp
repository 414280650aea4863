#include "jobs/inspect/describe_signals.h"

#include <algorithm>

#include "data/dataset.h"
#include "data/sound/front_end.h"
#include "format/metadata/stored_metadata.h"
#include "select/entry.h"

namespace circlet {
namespace {

Entry entry_of_record(const Model& model, int subgraph) {
  if (subgraph == 0) return main_entry(model);
  const auto signature = std::ranges::find_if(
      model.signatures, [&](const Signature& each) { return static_cast<int>(each.subgraph) == subgraph; });
  return signature != model.signatures.end() ? choose_entry(model, {.signature = signature->key}) : Entry{};
}

SoundFeed describe_sound(const SignalSettings& signals, const Entry& entry) {
  const int rate = signals.sample_rate.value_or(default_sample_rate);
  const std::unique_ptr<FrontEnd> front_end = make_front_end(signals.features, rate);
  const Index values = element_count(entry.inputs[0].shape) / fixed_batch(entry.inputs, entry.outputs);
  if (values % front_end->width() != 0) {
    fail(Code::BadMetadata, "expected an input of whole frames of {} values, found one of {} values",
         front_end->width(), values);
  }
  const Index frames = values / front_end->width();
  return {.sample_rate = rate,
          .front_end = signals.features ? std::optional(frame_layout(*signals.features, rate)) : std::nullopt,
          .frames = frames,
          .samples = front_end->samples_for(frames),
          .step = frames * front_end->hop(),
          .skip_calls = signals.skip_calls};
}

std::vector<FedColumn> describe_columns(const DataRecord& record) {
  const Scaling back = inverse_of(record.arrays.scaling);
  std::vector<FedColumn> columns(std::max(record.columns.size(), back.size()));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Rescale map = of_channel(back, i);
    columns[i] = {i < record.columns.size() ? record.columns[i] : "", map.offset + 0.0, map.scale};  // never -0
  }
  return columns;
}

}  // namespace

std::optional<SignalFeed> describe_signals(const Model& model, const Warn& warn) try {
  DataRecord record = stored_record(model, ignore_warning);
  SignalSettings& signals = record.signals;
  if (record.subgraph == 0 && !signals.sample_rate) signals.sample_rate = stored_sample_rate(model);
  if (signals == SignalSettings{}) return std::nullopt;
  const Entry entry = entry_of_record(model, record.subgraph);
  if (entry.inputs.empty()) return std::nullopt;
  const bool hears = signals.features || signals.sample_rate;
  return SignalFeed{.sound = hears ? std::optional(describe_sound(signals, entry)) : std::nullopt,
                    .window = signals.window,
                    .columns = describe_columns(record),
                    .codes = entry.inputs[0].qparams,
                    .reconstructs = signals.reconstructs,
                    .error_threshold = record.error_threshold};
} catch (const Error& error) {
  warn({.code = Code::BadMetadata,
        .message = compose("its settings for sound or logs cannot be used: {}", error.message()),
        .severity = Severity::Warning});
  return std::nullopt;
}

}  // namespace circlet
