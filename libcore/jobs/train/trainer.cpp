#include "jobs/train/trainer.h"

#include <cmath>

#include <numbers>
#include "base/stopwatch.h"
#include "edit/adapters/merge.h"
#include "edit/fold_preprocessing.h"
#include "jobs/session/add_objective.h"
#include "jobs/train/kept_means.h"
#include "jobs/train/lessons.h"
#include "jobs/train/run_identity.h"
#include "settings/settings.h"

namespace circlet {
namespace {

// The learning rate of a step. Steps count from 1, and run on across epochs.
double learning_rate_at(const TrainSettings& settings, Index step, Index steps_per_epoch) {
  const Schedule& schedule = settings.schedule;
  const auto ratio = [](Index a, Index b) { return static_cast<double>(a) / static_cast<double>(b); };
  double rate = settings.optimizer.learning_rate;
  if (schedule.curve == Schedule::Curve::Step) {
    const Index drops = (step - 1) / steps_per_epoch / schedule.step_epochs;
    rate *= std::pow(schedule.step_factor, drops);
  }
  if (step <= schedule.warmup_steps) return rate * ratio(step, schedule.warmup_steps);
  if (schedule.curve != Schedule::Curve::Cosine) return rate;
  const Index falling_steps = settings.epochs * steps_per_epoch - schedule.warmup_steps;
  return rate * (1 + std::cos(std::numbers::pi * ratio(step - 1 - schedule.warmup_steps, falling_steps))) / 2;
}

// In an epoch's accuracy, and in its loss if that has one term, a batch weighs by this output's labels that count.
int leading_output(const Losses& losses) {
  return losses.has_accuracy() ? losses.accuracy_output : losses.first_output;
}

}  // namespace

Trainer::Trainer(const CheckpointSource& source, const Training& training, const TrainSettings& settings,
                 TrainObserver& observer, const Warn& warn)
    : source_(source),
      training_(training),
      settings_(settings),
      observer_(observer),
      cluster_(*settings.run.cluster),
      samples_(training.samples()),
      text_(learns_text(training) ? std::optional(total_text(samples_.data)) : std::nullopt),
      steps_per_epoch_((samples_.size() - 1) / settings.batch_size + 1),
      pruner_(training, settings.pruning),
      session_(training, cluster_),
      state_(training, session_),
      ranges_(training, session_) {
  pruner_.start(session_);
  if (settings.profile) profiler_.emplace(training.compiled.program, training.compiled.layout.strategy.threads);
  if (settings.checkpoint.path) open_checkpoint(*settings.checkpoint.path, warn);
}

// Only the first process of a cluster needs to see the file.
void Trainer::open_checkpoint(const std::string& path, const Warn& warn) {
  if (cluster_.leads()) checkpoint_.emplace(path, source_, identity_of(training_, settings_));
  if (settings_.checkpoint.resume) return resume(path);
  if (checkpoint_) checkpoint_->start_afresh(warn);
}

void Trainer::resume(const std::string& path) {
  const std::optional<Bytes> file = checkpoint_ ? checkpoint_->contents() : std::nullopt;
  if (!cluster_.any(file.has_value())) return;
  const Checkpoint checkpoint = parse_checkpoint(cluster_.from_leader(file.value_or(Bytes{})), path, source_);
  if (checkpoint_) require_same_run(checkpoint.identity, checkpoint_->identity(), path);
  progress_ = checkpoint.progress;
  if (progress_.position < 0 || progress_.position > samples_.size() || progress_.step < 0 ||
      progress_.step > epoch() * steps_per_epoch_) {
    fail(Code::BadCheckpoint, "the checkpoint '{}' is damaged: its position lies outside the data", path);
  }
  state_.restore(checkpoint.state, path);
  if (settings_.pruning.share) pruning_epochs_ = stored_pruning_epochs(checkpoint, settings_.epochs, path);
  for (int finished = 1; finished < epoch(); ++finished) note_best(finished);
}

TrainResult Trainer::train() {
  Plan plan = training_.plan();
  announce(plan);
  if (!is_finished() && training_.compiled.program.cache_nodes > 0) fill_cache();
  while (!is_finished()) {
    take_steps();
    finish_epoch();
  }
  TrainResult result{.model = result_model(), .plan = std::move(plan)};
  double seconds = 0;
  for (int finished = 1; finished < epoch(); ++finished) {
    seconds += result.epochs.emplace_back(report_of(finished)).seconds;
  }
  result.samples_per_second = static_cast<double>(samples_.size()) * (epoch() - 1) / seconds;
  if (text_) result.tokens_per_second = static_cast<double>(text_->tokens) * (epoch() - 1) / seconds;
  result.kept_epoch = settings_.keep_best ? best_epoch_ : epoch() - 1;
  if (profiler_) {
    result.profile = profile_by_node(training_.model, training_.compiled.program, *profiler_);
    result.data_profile = profile_of_data(training_.compiled.program, *profiler_);
    result.data_profile->opening_seconds = samples_.data.opening_seconds();
  }
  return result;
}

void Trainer::announce(const Plan& plan) const {
  TrainStart start{
      .plan = &plan,
      .settings = &settings_,
      .loss = training_.losses.first_kind,
      .samples = samples_.size(),
      .validation_samples = training_.validation ? training_.validation_samples().size() : 0,
      .steps_per_epoch = steps_per_epoch_,
      .resumed_step = progress_.step,
      .selected = training_.selected,
      .class_names = samples_.data.keypoints() > 0 ? std::span<const std::string>{} : samples_.data.class_names(),
      .frozen_by_rule = find_frozen_constants(training_, settings_.selection.rule),
      .objective = training_.losses.name,
      .text = text_,
      .model_so_far = [this] { return model_so_far(); }};
  for (const Parameter& parameter : training_.forward.parameters) {
    start.trained_parameters += training_.compiled.program.graph[parameter.variable].count();
  }
  if (text_) {
    const Index validated = training_.validation ? total_text(*training_.validation).most_positions : 0;
    start.longest_row = std::max(text_->most_positions, validated) + 1;
  }
  observer_.started(start);
}

void Trainer::fill_cache() {
  const Stopwatch watch;
  session_.executor().observe(profiler_ ? &*profiler_ : nullptr);
  fill_cache_from(session_, samples_,
                  {.before = [&](const DataBatch&) { stop_if_asked(); },
                   .after = [&](const DataBatch& batch) { observer_.cached(batch.first() + batch.count()); }});
  progress_.seconds += watch.seconds();
}

void Trainer::take_steps() {
  session_.executor().observe(profiler_ ? &*profiler_ : nullptr);
  const Index size = samples_.size();
  const SampleOrder order =
      settings_.shuffle ? SampleOrder::shuffled(size, settings_.seed, epoch()) : SampleOrder::in_file_order(size);
  const EpochAugmentation augmentation{settings_.augmentation, settings_.seed, epoch()};
  kernels::UpdateRule rule = settings_.optimizer;
  while (progress_.position < size) {
    stop_if_asked();
    const Stopwatch watch;
    const Index step = progress_.step + 1;
    const Index count = std::min(settings_.batch_size, size - progress_.position);
    const double weight = settings_.sum_over_batch ? 1 : 1 / static_cast<double>(count);
    rule.learning_rate = learning_rate_at(settings_, step, steps_per_epoch_);
    const TrainingBatch batch(samples_, order, progress_.position, count, augmentation);
    pruner_.prune(session_, step, pruning_epochs_ * steps_per_epoch_);
    const kernels::UpdateStep update = at_step(rule, step);
    const Metrics& metrics = session_.step(batch, static_cast<float>(weight), update);
    const double loss = metrics[metric::loss] * weight;
    if (!std::isfinite(loss)) fail(Code::Diverged, "the loss is {} at step {}, in epoch {}", loss, step, epoch());
    ranges_.observe(metrics, update.learning_rate, batch.runs() * batch.samples_per_run());
    progress_.step = step;
    progress_.position += count;
    const double counted = 1 - session_.ignored_share(leading_output(training_.losses));
    progress_.ignored_sum += (1 - counted) * static_cast<double>(count);
    progress_.loss_sum += loss * static_cast<double>(count) * (training_.losses.later_kinds.empty() ? counted : 1);
    progress_.correct_sum += metrics[metric::correct] * counted;
    is_saved_ = false;
    StepReport report{step, epoch(), count, loss, rule.learning_rate};
    if (text_) report.tokens = total_text(samples_.data, order, batch.first(), count).tokens;
    progress_.seconds += watch.seconds();
    observer_.stepped(report);  // which may hold the run for any time
    const std::optional<Index> every = settings_.checkpoint.every_steps;
    if (every && step % *every == 0 && progress_.position < size) save_if_due();
  }
}

void Trainer::finish_epoch() {
  const auto samples = static_cast<double>(samples_.size());
  const double per_counted = progress_.ignored_sum < samples ? samples / (samples - progress_.ignored_sum) : 0;
  Checkpoint::Epoch finished{
      .loss = progress_.loss_sum * (training_.losses.later_kinds.empty() ? per_counted : 1) / samples,
      .accuracy = accuracy(progress_.correct_sum * per_counted, samples_.size()),
      .seconds = progress_.seconds};
  if (training_.validation) {
    const TrainingSamples validation = training_.validation_samples();
    session_.executor().observe(nullptr);
    const Metrics sums = infer_from(session_, validation, SampleOrder::in_file_order(validation.size()), 0, {},
                                    [&] { stop_if_asked(); });
    if (!std::isfinite(sums[metric::loss]))
      fail(Code::Diverged, "the validation loss is {} after epoch {}", sums[metric::loss], epoch());
    const Index batch = settings_.sum_over_batch ? std::min(settings_.batch_size, samples_.size()) : 1;
    finished.val_loss = sums[metric::loss] / static_cast<double>(validation.size()) * static_cast<double>(batch);
    finished.val_accuracy = accuracy(sums[metric::correct], validation.size());
  }
  progress_ = {.step = progress_.step, .epochs = std::move(progress_.epochs)};
  progress_.epochs.push_back(finished);
  note_best(epoch() - 1);
  is_saved_ = false;
  if (settings_.keep_best && best_epoch_ == epoch() - 1) state_.mark_best();
  observer_.finished_epoch(report_of(epoch() - 1));
  save_if_due();
}

void Trainer::stop_if_asked() {
  if (!cluster_.any(observer_.wants_to_stop())) return;
  if (!is_saved_) save();
  const std::optional<std::string>& path = settings_.checkpoint.path;
  if (!path || progress_.step == 0) fail(Code::Interrupted, "stopped after step {}; nothing was saved", progress_.step);
  fail(Code::Interrupted, "stopped after step {}, which is saved in '{}'; the same command with @resume continues",
       progress_.step, *path);
}

void Trainer::save_if_due() {
  if (checkpoint_ && (is_finished() || checkpoint_->is_due(progress_))) save();
}

void Trainer::save() {
  if (!checkpoint_) return;
  observer_.saving();
  std::vector<Checkpoint::State> state = state_.saved();
  if (settings_.pruning.share) state.push_back(pruning_state(pruning_epochs_, steps_per_epoch_, progress_.step));
  checkpoint_->save(progress_, std::move(state), with_stowed_adapters(result_model(), settings_.seed));
  is_saved_ = true;
}

void Trainer::note_best(int finished) {
  if (finished < pruner_.first_pruned_epoch(pruning_epochs_, steps_per_epoch_)) return;
  const auto watched_loss = [&](int number) {
    const Checkpoint::Epoch& figures = progress_.epochs[number - 1];
    return figures.val_loss.value_or(figures.loss);
  };
  if (best_epoch_ == 0 || watched_loss(finished) < watched_loss(best_epoch_)) best_epoch_ = finished;
}

bool Trainer::is_finished() const {
  if (epoch() > settings_.epochs) return true;
  return settings_.patience && best_epoch_ > 0 && epoch() - 1 - best_epoch_ >= *settings_.patience;
}

Model Trainer::result_model() {
  if (final_model_) return *final_model_;
  Model model = state_.model(settings_.keep_best && best_epoch_ > 0);
  if (!is_finished() || !cluster_.leads() || !keeps_class_means(source_.model(), training_, settings_)) return model;
  return final_model_.emplace(with_class_means(std::move(model), training_, settings_.run));
}

// What exporting a checkpoint of this moment would give. The run's end repeats any warning.
Model Trainer::model_so_far() const {
  Model model = with_stowed_adapters(state_.model(/*best=*/false), settings_.seed);
  merge_stowed_adapters(model, "the run", ignore_warning);
  fold_preprocessing(model, ignore_warning);
  return model;
}

EpochReport Trainer::report_of(int epoch) const {
  const auto& [loss, accuracy, val_loss, val_accuracy, seconds] = progress_.epochs[epoch - 1];
  EpochReport report{
      epoch, loss, accuracy, val_loss, val_accuracy, seconds, static_cast<double>(samples_.size()) / seconds};
  if (text_) report.tokens_per_second = static_cast<double>(text_->tokens) / seconds;
  if (!training_.taught) return report;
  const bool learns_labels = has_labels(training_, *training_.data);
  const bool judges_labels = training_.validation && has_labels(training_, *training_.validation);
  if (!learns_labels) report.accuracy.reset();
  if (!judges_labels) report.val_accuracy.reset();
  if (learns_labels || judges_labels) return report;
  report.agreement = accuracy;
  report.val_agreement = val_accuracy;
  return report;
}

std::optional<double> Trainer::accuracy(double correct, Index samples) const {
  return training_.losses.has_accuracy() ? std::optional(correct / static_cast<double>(samples)) : std::nullopt;
}

}  // namespace circlet
