#include "jobs/infer/scored_clips.h"

#include <algorithm>

#include "compile/probabilities.h"
#include "primitives/binary.h"
#include "primitives/exchange.h"
#include "primitives/movement.h"
#include "primitives/rounding.h"
#include "primitives/softmax.h"
#include "primitives/unary.h"

namespace circlet {
namespace {

// What is kept of an output, as in training: a logistic's logit, or else a probability ahead of its rounding.
enum class KeptScore { Logit, Probability, Plain };

KeptScore emit_kept_score(Value output, int position) {
  const bool is_logistic = own_cross_entropy(output) == kernels::Loss::BinaryCrossEntropy;
  const bool has_probabilities = is_probability(output);
  const Value score = has_probabilities ? behind_rounding(output) : output;
  emit_output(is_logistic ? score.input(0) : score, position);
  return is_logistic ? KeptScore::Logit : has_probabilities ? KeptScore::Probability : KeptScore::Plain;
}

// The classes' highest probabilities come from different calls, so they are scaled to a sum of 1.
Value output_from(Value highest, KeptScore kept) {
  if (kept != KeptScore::Probability) return kept == KeptScore::Logit ? logistic(highest) : highest;
  if (highest.rank() > 0 && highest.shape().back() > 1) return softmax(log_of_probability(highest));
  return logistic(log_of_probability(highest) - log_of_probability(affine(highest, -1, 1)));
}

// As a device has them, rounding and all.
Value wake_probabilities(Value output) {
  if (is_probability(output)) return output;
  return output.count() == 1 ? logistic(output) : softmax(reshape(output, {2}));
}

// The output after the model's own has the wake word's scores.
struct ClipScoreSink : CallSink {
  ClipScoreSink(const HighestOutputs& highest_scores, int model_outputs)
      : highest(highest_scores), outputs(model_outputs) {}

  void write(int output, ClipCall at, std::span<const float> values) const override {
    if (output < outputs) return highest.write(output, at, values);
    activations->add(at.clip, at.call, values);
  }

  const HighestOutputs& highest;
  int outputs;
  mutable std::optional<ActivationTally> activations;
};

class HighestScoreBatch : public DataBatch {
 public:
  HighestScoreBatch(const Dataset& data, const SampleOrder& order, Index first, Index count,
                    const HighestOutputs& highest)
      : DataBatch(data, order, first, count), highest_(highest) {}

  using DataBatch::read_input;
  void read_input(int input, Index run, std::span<float> out) const override {
    std::ranges::copy(highest_.of(input, sample_at(run)), out.begin());
  }

 private:
  const HighestOutputs& highest_;
};

}  // namespace

ScoredClips::ScoredClips(Prepared& prepared, const RunSettings& settings)
    : data_(prepared.data), highest_(*data_, settings, static_cast<int>(prepared.entry.outputs.size())) {
  Prepared calls = lowered_for_calls(prepared);
  const int outputs = static_cast<int>(calls.entry.outputs.size());
  Forward scored;
  for (int position = 0; position < outputs; ++position) {
    const Value output = calls.output(position);
    const Value highest = model_input(scored.graph, position, output.shape(), Element::Real);
    scored.outputs.push_back(output_from(highest, emit_kept_score(output, position)).id);
  }
  prepared.forward = std::move(scored);

  ClipScoreSink sink(highest_, outputs);
  const Value first = calls.output(0);
  if (data_->target_kind(0) == TargetKind::Labels && first.is_real() && first.count() <= 2) {
    sink.activations.emplace(*data_, first.count(), skipped_calls(*data_, settings));
    emit_output(wake_probabilities(first), outputs);
  }
  run_calls(std::move(calls), settings, sink);
  if (sink.activations) wake_word_ = sink.activations->errors();
}

Metrics ScoredClips::infer(Session& session, const OutputSink& sink, const BatchHooks& hooks) const {
  const SampleOrder order = SampleOrder::in_file_order(data_->size());
  const Index size = session.executor().most_runs();
  const auto infer_from = [&](Index first) {
    const HighestScoreBatch batch(*data_, order, first, std::min(size, data_->size() - first), highest_);
    hooks.before(batch);
    Metrics metrics = session.infer(batch, &sink);
    hooks.after(batch);
    return metrics;
  };
  Metrics sums = infer_from(0);
  for (Index first = size; first < data_->size(); first += size) sums += infer_from(first);
  return sums;
}

}  // namespace circlet
