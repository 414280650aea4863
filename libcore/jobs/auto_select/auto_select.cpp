#include "jobs/auto_select/auto_select.h"

#include <algorithm>
#include <map>
#include <set>

#include "edit/data_metadata.h"
#include "jobs/auto_select/knapsack.h"
#include "jobs/auto_select/layer_choices.h"
#include "jobs/auto_select/trial_runs.h"
#include "jobs/session/text_workload.h"
#include "jobs/train/headed_model.h"
#include "jobs/train/standardized_data.h"
#include "jobs/train/training_data.h"
#include "memory/over_budget.h"
#include "primitives/update.h"

namespace circlet {
namespace {

constexpr int most_questions_per_round = 48;

// How many batches each of some trials takes, so that together they come to a share of an epoch.
struct Allowance {
  double epochs = 0;
  Index least = 0;
  Index most = 0;
};
// Adam's score needs a second batch to tell a steady gradient from noise.
constexpr Allowance for_scoring{0.25, 2, 8};
constexpr Allowance for_racing{0.75, 4, 64};

// Layers that are scored in one trial, each with the same one of its choices.
struct Group {
  std::vector<std::size_t> layers;
  std::size_t choice = 0;
};

class Selector {
 public:
  Selector(const Model& model, const TrainSettings& settings, const std::function<void()>& poll,
           const PlanElsewhere& elsewhere)
      : model_(model),
        settings_(one_epoch(settings)),
        poll_(poll),
        elsewhere_(elsewhere),
        whole_(plan_whole(model, settings)) {
    if (elsewhere) settings_.run.memory_budget.reset();
  }

  Selection select() {
    if (fits(settings_.selection)) return settings_.selection;
    whole_.data->check_values();
    layers_ = find_layer_choices(model_, whole_, settings_.selection);
    offers_.resize(layers_.size());
    const std::vector<Group> groups = find_groups();
    if (groups.empty()) {
      throw OverBudget(
          compose("@auto_select found nothing that fits; for the cheapest choice, {}", cheapest_->message()),
          cheapest_->least_bytes);
    }

    for (const Group& group : groups) score(group, batches_for(for_scoring, groups.size()));
    for (std::size_t layer = 0; layer < layers_.size(); ++layer) join_halves(layer);

    const auto picks_fit = [&](const Picks& picks) { return fits(selection_of(picks)); };
    const std::vector<Picks> finalists = solve_knapsacks(offers_, picks_fit);
    return selection_of(finalists.empty() ? picks_of(groups.front()) : race(finalists));
  }

 private:
  // A cache of frozen layers is optional, so it has no say in what fits.
  static TrainSettings one_epoch(TrainSettings settings) {
    settings.epochs = 1;
    return settings;
  }

  static Training plan_whole(const Model& model, TrainSettings settings) {
    settings.run.memory_budget.reset();
    Prepared prepared = with_training_data(prepare(model, settings.run, &settings.selection, ignore_warning), settings);
    if (settings.run.data.standardizes) standardize_data(prepared, ignore_warning);
    return compile_training(std::move(prepared), settings, std::nullopt, ignore_warning);
  }

  Index batches_for(const Allowance& allowance, std::size_t trials) const {
    const double steps = static_cast<double>(whole_.data->size()) / static_cast<double>(settings_.batch_size);
    const auto share = static_cast<Index>(steps * allowance.epochs / static_cast<double>(trials));
    return std::clamp(share, allowance.least, allowance.most);
  }

  // Scores are of the first order, and so overrate the layers where a step overshoots, as it often does far from the
  // output. Real steps settle how deep to go.
  const Picks& race(const std::vector<Picks>& finalists) const {
    if (finalists.size() == 1) return finalists.front();
    const Index steps = batches_for(for_racing, finalists.size());
    std::vector<double> losses;
    losses.reserve(finalists.size());
    for (const Picks& picks : finalists)
      losses.push_back(loss_after_trial(plan(selection_of(picks)), settings_, steps));
    return finalists[std::ranges::min_element(losses) - losses.begin()];
  }

  Picks picks_of(const Group& group) const {
    Picks picks(layers_.size());
    for (const std::size_t layer : group.layers) picks[layer] = group.choice;
    return picks;
  }

  Selection selection_of(const Picks& picks) const {
    std::vector<std::string> selectors;
    for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
      if (const auto pick = picks[layer]) {
        std::ranges::copy(layers_[layer].choices[*pick].selectors, std::back_inserter(selectors));
      }
    }
    return with_selectors(settings_.selection, std::move(selectors));
  }

  Prepared prepared_for(const Selection& selection) const {
    poll_();
    return prepare(whole_.with_model(model_), &selection);
  }

  Training plan(const Selection& selection) const {
    return compile_training(prepared_for(selection), settings_, std::nullopt, ignore_warning);
  }

  bool fits(const Selection& selection) {
    try {
      if (elsewhere_) {
        poll_();
        elsewhere_(selection);
      } else {
        plan(selection);
      }
      return true;
    } catch (const OverBudget& refusal) {
      if (!cheapest_ || refusal.least_bytes < cheapest_->least_bytes) cheapest_ = refusal;
      return false;
    }
  }

  // A round for each layer's first choice, then for its second, and so on. A layer leaves with one that does not fit.
  std::vector<Group> find_groups() {
    std::vector<Group> groups;
    Group round;
    for (std::size_t layer = layers_.size(); layer-- > 0;) round.layers.push_back(layer);
    for (; !round.layers.empty(); ++round.choice) {
      std::erase_if(round.layers, [&](std::size_t layer) { return round.choice == layers_[layer].measured_choices(); });
      const std::vector<Group> parts = split_to_fit(round);
      round.layers.clear();
      for (const Group& part : parts) {
        groups.push_back(part);
        std::ranges::copy(part.layers, std::back_inserter(round.layers));
      }
    }
    return groups;
  }

  // Halves the group until its parts fit. The layers near the output come first, in case the questions run out.
  std::vector<Group> split_to_fit(const Group& group) {
    std::vector<Group> parts;
    std::vector<Group> waiting{group};
    for (int questions = 0; !group.layers.empty() && !waiting.empty() && questions < most_questions_per_round;
         ++questions) {
      const Group part = std::move(waiting.back());
      waiting.pop_back();
      if (fits(selection_of(picks_of(part)))) {
        parts.push_back(part);
      } else if (part.layers.size() > 1) {
        const auto middle = part.layers.begin() + std::ssize(part.layers) / 2;
        waiting.push_back({{middle, part.layers.end()}, part.choice});
        waiting.push_back({{part.layers.begin(), middle}, part.choice});
      }
    }
    return parts;
  }

  void score(const Group& group, Index batches) {
    const auto [training, scores] = score_parameters(prepared_for(selection_of(picks_of(group))), settings_, batches);
    std::map<int, std::set<std::size_t>> parameters = parameters_by_operator(training);
    for (const std::size_t layer : group.layers) {
      Offer& offer = offers_[layer].emplace_back();
      offer.saved_bytes = layers_[layer].choices[group.choice].saved_bytes;
      for (const std::size_t parameter : parameters[layers_[layer].op]) {
        const Graph& graph = training.compiled.program.graph;
        const NodeId variable = training.forward.parameters[parameter].variable;
        offer.gain += scores[parameter];
        offer.state_bytes += graph[variable].count() * state_bytes_per_weight();
      }
    }
  }

  Index state_bytes_per_weight() const { return (1 + count_moments(settings_.optimizer)) * bytes_of(Element::Real); }

  // The whole layer needs no trial of its own, since every trial saw the same batches. Each half includes the bias.
  void join_halves(std::size_t layer) {
    std::vector<Offer>& offers = offers_[layer];
    if (!layers_[layer].ends_with_both_halves || offers.size() < layers_[layer].measured_choices()) return;
    const Offer bias = offers.size() > 2 ? offers.front() : Offer{};
    const Offer upper = offers.end()[-2];
    const Offer lower = offers.back();
    offers.push_back({upper.gain + lower.gain - bias.gain, upper.state_bytes + lower.state_bytes - bias.state_bytes,
                      upper.saved_bytes});
  }

  const Model& model_;
  TrainSettings settings_;
  const std::function<void()>& poll_;
  const PlanElsewhere& elsewhere_;
  Training whole_;  // planned but never run: it opens the data, and tells which parameters get a gradient
  std::vector<LayerChoices> layers_;
  Offers offers_;
  std::optional<OverBudget> cheapest_;
};

}  // namespace

Selection auto_select(const Model& model, const TrainSettings& settings, const std::function<void()>& poll,
                      const PlanElsewhere& elsewhere) {
  if (!settings.run.memory_budget) fail(Code::Usage, "@auto_select chooses for a budget: pass @memory_budget");
  if (settings.distillation.teacher)
    fail(Code::Usage,
         "@auto_select chooses from the gradients of labels alone; with @teacher, use @train or @train_last");
  if (!has_targets_for(model, settings.run.data)) {
    fail(Code::Usage, "@auto_select chooses from gradients, so it needs data: pass @data, or @input and @target");
  }
  if (decoder_to_score(model, settings.run)) {
    fail(Code::Usage, "@auto_select does not apply to a language model; @lora adapts every layer in little memory");
  }
  const Model headed = headed_model(model, settings, ignore_warning);
  return Selector(headed, settings, poll, elsewhere).select();
}

}  // namespace circlet
