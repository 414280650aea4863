#include "jobs/export/change_precision.h"

#include "compile/check_operators.h"
#include "data/input_scaling.h"
#include "edit/data_metadata.h"
#include "edit/rewriting.h"
#include "jobs/export/calibrate.h"
#include "jobs/export/choose_ranges.h"
#include "jobs/infer/evaluate.h"
#include "jobs/probe/picture_range.h"
#include "quantize/convert/integer_ports.h"
#include "select/operator_selection.h"

namespace circlet {
namespace {

void require_sound_operators(const Model& model) {
  for (const Diagnostic& diagnostic : check_operators(model).diagnostics) {
    if (diagnostic.severity == Severity::Error) throw Error(diagnostic);
  }
}

// A rewrite keeps the order and the shapes of the inputs and outputs, but not their numbers or types.
Workload on_same_data(const Model& rewritten, const Workload& before, const RunSettings& settings) {
  Entry entry = compared_entry(rewritten, settings);
  for (std::size_t i = 0; i < entry.inputs.size(); ++i) entry.inputs[i].shape = before.entry.inputs[i].shape;
  return {rewritten, std::move(entry), before.data};
}

// `source` has the float weights as they were rounded, and the tensors of `before`.
Recovery recover_toward(Model source, Model& model, const std::optional<Prepared>& before, const RunSettings& settings,
                        const StageProgress& progress) {
  if (!before) return {.reason = "the model cannot run to its outputs on samples"};
  Workload quantized = on_same_data(model, *before, settings);
  Recovery recovery = recover(before->with_model(std::move(source)), quantized, settings, progress);
  model = std::move(quantized.model);
  return recovery;
}

// Rounding changes an autoencoder's errors, so its threshold follows them, or else goes.
void renew_error_threshold(Model& model, const std::optional<Prepared>& before, const RunSettings& settings,
                           const Warn& warn) {
  DataRecord record = stored_record(model, ignore_warning);
  std::optional<double>& threshold = record.error_threshold;
  if (!threshold) return;
  if (before && before->data->signals().reconstructs) {
    threshold = moved_threshold(*threshold, reconstruction_errors(*before, settings),
                                reconstruction_errors(prepare(on_same_data(model, *before, settings)), settings));
  } else {
    warn({.code = Code::StaleMetadata,
          .message = compose("dropped the threshold for anomalies, {:.6g}, since the errors change; with samples as "
                             "@data it follows them",
                             *threshold),
          .severity = Severity::Warning});
    threshold.reset();
  }
  store_record(model, record);
}

// Without it, an 8-bit input would stretch the range of dim calibration pictures over all pixels.
void store_pixels_as_read(Model& model, const Dataset& data, const Entry& entry, const Warn& warn) {
  const std::optional<Preprocessing> pictures = data.image_preprocessing();
  if (!pictures || entry.subgraph != 0 || !stored_picture_scaling(model, ignore_warning).empty()) return;
  store_picture_scaling(model, as_scaling(*pictures), warn);
}

// Nobody knows ahead how many there will be.
auto counting_trials(std::function<TrialError(const Model&)> error_of, const StageProgress& progress) {
  return [error_of = std::move(error_of), &progress, done = Index{0}](const Model& trial) mutable {
    progress("Trials of which operators stay float", ++done, 0);
    return error_of(trial);
  };
}

WeightForm weight_form(const Model& model, const Conversion& conversion, const RunSettings& settings) {
  WeightForm form{weight_bits(conversion.precision) == 4 ? TensorType::Int4 : TensorType::Int8, conversion.block};
  if (conversion.keep_float.empty()) return form;
  const bool has_numbers = std::ranges::any_of(
      conversion.keep_float, [](const std::string& selector) { return parse_operator_range(selector).has_value(); });
  const int numbered = has_numbers ? choose_entry(model, settings.entry).subgraph : 0;
  form.kept_float = select_operators_throughout(model, numbered, conversion.keep_float, "keep_float");
  return form;
}

}  // namespace

PrecisionChange change_precision(Model& model, const Conversion& conversion, const RunSettings& settings,
                                 const StoredMetadata& stored, const Warn& warn) {
  const Precision precision = conversion.precision;
  require_sound_operators(model);
  PrecisionChange change;
  std::optional<Prepared> before;
  Model source = model;
  if (has_integer_activations(precision)) {
    const Entry entry = choose_entry(model, settings.entry);
    require_unquantized(model, entry.subgraph);
    if (settings.data.empty() && !entry.inputs.empty()) {
      fail(Code::Usage, "@quantize {} needs samples to calibrate on: pass @data or @input", to_string(precision));
    }
    const IntegerForm form{precision, select_operators(model, entry.subgraph, conversion.keep_float, "keep_float")};
    RunnablePart part = find_runnable_part(model, settings, stored, warn);
    change.samples = part.prepared.data->size();
    part.prepared = with_picture_range(std::move(part.prepared), settings);
    store_sample_metadata(model, part.prepared.entry, *part.prepared.data, warn);
    if (bits_per_element(conversion.io) == 8) store_pixels_as_read(model, *part.prepared.data, entry, warn);
    if (part.is_whole) before = part.prepared;
    const Prepared equalized =
        equalize(model, std::move(part.prepared), settings, form.kept_float, conversion.progress);
    source = model;
    const std::vector<SeenValues> seen = calibrate(equalized, settings, conversion.progress);
    IntegerTrials trials{tensors_of(equalized.entry.outputs),
                         counting_trials(comparison_with(equalized, settings), conversion.progress),
                         conversion.tolerance};
    // 16 bits have steps to spare.
    if (part.is_whole && precision != Precision::Int16) {
      trials.choose_ranges = [&](const ModelForRanges& model_for) {
        return choose_ranges(equalized, seen, model_for, settings, conversion.progress);
      };
    }
    change.summary = quantize_to_integers(model, entry.subgraph, ranges_of(seen), warn, form, trials);
  } else {
    if (has_only_integer_weights(precision)) {
      change.summary = quantize_weights(model, weight_form(model, conversion, settings), warn, conversion.progress);
    } else if (precision == Precision::Float16) {
      change.summary = quantize_to_float16(model, warn);
    } else {
      store_plain_pixels(model, warn);
      change.summary = dequantize(model, warn);
    }
    if (!settings.data.empty()) before = on_samples(source, settings, stored, warn);
  }
  if (conversion.recovers) change.recovery = recover_toward(source, model, before, settings, conversion.progress);
  auto* integers = std::get_if<IntegerSummary>(&change.summary);
  const bool changes_ports = integers != nullptr && conversion.io != TensorType::Float32;
  if (changes_ports) quantize_ports(model, *integers, conversion.io, warn);
  require_sound_operators(model);
  renew_error_threshold(model, before, settings, warn);
  if (before) {
    change.samples = before->data->size();
    Prepared after = prepare(on_same_data(model, *before, settings));
    if (!has_integer_activations(precision)) store_sample_metadata(model, after.entry, *after.data, warn);
    change.outputs = measure_output_changes(std::move(*before), std::move(after), settings, conversion.progress);
  }
  // Only now, since it changes what the input's values mean.
  if (changes_ports) take_plain_pixels(model, *integers, warn);
  return change;
}

}  // namespace circlet
