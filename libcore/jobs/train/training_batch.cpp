#include "jobs/train/training_batch.h"

#include "compile/clip_scores.h"

namespace circlet {

std::string TrainingBatch::name_of(Index run) const {
  if (samples_.windows == nullptr) return DataBatch::name_of(run);
  return samples_.data.sample_name(samples_.windows->clip_of(sample_at(run)));
}

void TrainingBatch::read_input(int input, Index run, std::span<float> out) const {
  if (samples_.windows == nullptr) return DataBatch::read_input(input, run, out);
  samples_.windows->read_calls(sample_at(run), epoch_, out);
}

void TrainingBatch::read_target(const TargetName& target, Index run, std::span<float> out) const {
  if (target.part == teacher_part) return samples_.taught->read(target.output, *this, run, out);
  if (lacks_labels(target.output)) {
    std::ranges::fill(out, kernels::ignored_target);
    return;
  }
  if (samples_.windows == nullptr) return DataBatch::read_target(target, run, out);
  if (target.part == counted_calls_part) return samples_.windows->read_counted(sample_at(run), epoch_, out);
  samples_.data.read_target(target.output, samples_.windows->clip_of(sample_at(run)), out);
}

bool TrainingBatch::read_codes(int input, Index run, ValueRange span, std::span<std::uint8_t> out) const {
  return samples_.windows == nullptr && DataBatch::read_codes(input, run, span, out);
}

bool TrainingBatch::ignores_labels(int output) const {
  if (lacks_labels(output)) return true;
  return samples_.windows == nullptr && DataBatch::ignores_labels(output);
}

double TrainingBatch::ignored_in(int output, Index run) const {
  return lacks_labels(output) ? static_cast<double>(samples_in(run)) : DataBatch::ignored_in(output, run);
}

void fill_cache_from(Session& session, const TrainingSamples& samples, const BatchHooks& hooks) {
  if (samples.taught == nullptr) return session.fill_cache(hooks);
  const SampleOrder order = SampleOrder::in_file_order(samples.size());
  const Index size = session.executor().most_runs() * samples.data.samples_per_run();
  for (Index first = 0; first < samples.size(); first += size) {
    const TrainingBatch batch(samples, order, first, std::min(size, samples.size() - first));
    hooks.before(batch);
    session.executor().fill_cache(batch);
    hooks.after(batch);
  }
}

Metrics infer_from(Session& session, const TrainingSamples& samples, const SampleOrder& order, Index first,
                   std::optional<Index> batch_size, const std::function<void()>& poll) {
  if (samples.windows == nullptr && samples.taught == nullptr) {
    return session.infer({.data = samples.data, .order = order, .first = first, .batch_size = batch_size}, nullptr,
                         {.before = [&](const DataBatch&) { poll(); }});
  }
  const Index size = batch_size.value_or(session.executor().most_runs() * samples.data.samples_per_run());
  const auto infer_at = [&](Index position) {
    poll();
    return session.infer(TrainingBatch(samples, order, position, std::min(size, samples.size() - position)));
  };
  Metrics sums = infer_at(first);
  for (Index position = first + size; position < samples.size(); position += size) sums += infer_at(position);
  return sums;
}

}  // namespace circlet
