#include "jobs/auto_select/knapsack.h"

#include <algorithm>
#include <map>

namespace circlet {
namespace {

constexpr int questions_for_filling = 6;

// One layer's move to an offer with more gain.
struct Upgrade {
  std::size_t layer = 0;
  std::size_t offer = 0;
  Offer extra;
  double gain_per_byte = 0;
};

class Search {
 public:
  Search(const Offers& offers, std::size_t first_layer, const std::function<bool(const Picks&)>& fits)
      : offers_(offers), first_layer_(first_layer), best_(offers.size()), fits_(fits) {}

  // Takes the longest start of the ranking that fits. One question settles a ranking that cannot beat the best.
  void try_ranking(bool counts_saved) {
    const std::vector<Upgrade> ranking = rank_upgrades(counts_saved);
    const auto first = [&](std::size_t count) {
      Picks picks(offers_.size());
      for (std::size_t i = 0; i < count; ++i) picks[ranking[i].layer] = ranking[i].offer;
      return picks;
    };
    std::size_t low = 1;
    while (low <= ranking.size() && gain_of(first(low)) <= gain_of(best_)) ++low;
    if (low > ranking.size() || !adopt(first(low), questions_for_filling)) return;
    for (std::size_t high = ranking.size(); low < high;) {
      const std::size_t middle = (low + high + 1) / 2;
      if (adopt(first(middle), questions_for_filling)) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
  }

  // Spends what room is left on single upgrades. A refusal rules out all that are as large and as far from the output.
  void fill() {
    std::vector<Upgrade> refused;
    const auto is_hopeless = [&](const Upgrade& upgrade) {
      return std::ranges::any_of(refused, [&](const Upgrade& other) {
        return upgrade.layer <= other.layer && upgrade.extra.state_bytes >= other.extra.state_bytes &&
               upgrade.extra.saved_bytes >= other.extra.saved_bytes;
      });
    };
    while (std::ssize(answers_) < most_questions_per_depth) {
      std::vector<Upgrade> open;
      for (std::size_t layer = first_layer_; layer < offers_.size(); ++layer)
        add_upgrades(layer, best_[layer], false, open);
      std::erase_if(open, is_hopeless);
      if (open.empty()) return;
      const Upgrade upgrade = std::ranges::max(open, {}, &Upgrade::gain_per_byte);
      Picks picks = best_;
      picks[upgrade.layer] = upgrade.offer;
      if (!adopt(picks, 0)) refused.push_back(upgrade);
    }
  }

  const Picks& best() const { return best_; }

 private:
  double gain_of(const Picks& picks) const {
    double gain = 0;
    for (std::size_t layer = 0; layer < picks.size(); ++layer) {
      if (const auto pick = picks[layer]) gain += offers_[layer][*pick].gain;
    }
    return gain;
  }

  bool adopt(const Picks& picks, int questions_to_spare) {
    if (!answers_.contains(picks)) {
      if (std::ssize(answers_) + questions_to_spare >= most_questions_per_depth) return false;
      answers_[picks] = fits_(picks);
    }
    if (answers_[picks]) best_ = picks;
    return answers_[picks];
  }

  void add_upgrades(std::size_t layer, std::optional<std::size_t> pick, bool counts_saved,
                    std::vector<Upgrade>& upgrades) const {
    const Offer from = pick ? offers_[layer][*pick] : Offer{};
    for (std::size_t offer = 0; offer < offers_[layer].size(); ++offer) {
      const Offer& to = offers_[layer][offer];
      const Offer extra{to.gain - from.gain, to.state_bytes - from.state_bytes, to.saved_bytes - from.saved_bytes};
      const Index bytes = std::max<Index>(extra.state_bytes + (counts_saved ? extra.saved_bytes : 0), 1);
      if (extra.gain > 0) upgrades.push_back({layer, offer, extra, extra.gain / static_cast<double>(bytes)});
    }
  }

  // Each layer's steps along the upper hull of its gain over its bytes, the steepest of all layers first.
  std::vector<Upgrade> rank_upgrades(bool counts_saved) const {
    std::vector<Upgrade> ranking;
    for (std::size_t layer = first_layer_; layer < offers_.size(); ++layer) {
      for (std::optional<std::size_t> pick;; pick = ranking.back().offer) {
        std::vector<Upgrade> upgrades;
        add_upgrades(layer, pick, counts_saved, upgrades);
        if (upgrades.empty()) break;
        Upgrade steepest = std::ranges::max(upgrades, {}, &Upgrade::gain_per_byte);
        // Rounding must not sort a step ahead of the one that it follows.
        if (pick) steepest.gain_per_byte = std::min(steepest.gain_per_byte, ranking.back().gain_per_byte);
        ranking.push_back(steepest);
      }
    }
    std::ranges::stable_sort(ranking, std::greater(), &Upgrade::gain_per_byte);
    return ranking;
  }

  const Offers& offers_;
  std::size_t first_layer_;
  Picks best_;
  const std::function<bool(const Picks&)>& fits_;
  std::map<Picks, bool> answers_;
};

}  // namespace

// Saved activations are no sum over layers, which share them, and the planner may recompute them. So each depth has
// a ranking that counts them and one that does not.
std::vector<Picks> solve_knapsacks(const Offers& offers, const std::function<bool(const Picks&)>& fits) {
  std::vector<std::size_t> layers;
  for (std::size_t layer = 0; layer < offers.size(); ++layer) {
    if (!offers[layer].empty()) layers.push_back(layer);
  }
  std::vector<Picks> solutions;
  std::size_t next_layer = 0;  // up to here, the last solution would be found again
  const std::size_t depths = std::min(most_depths, layers.size());
  for (std::size_t depth = 0; depth < depths; ++depth) {
    const std::size_t first_layer = layers[depth * layers.size() / depths];
    if (first_layer < next_layer) continue;
    Search search(offers, first_layer, fits);
    for (const bool counts_saved : {true, false}) search.try_ranking(counts_saved);
    search.fill();
    const Picks& best = search.best();
    const auto deepest = std::ranges::find_if(best, [](const auto& pick) { return pick.has_value(); });
    if (deepest == best.end()) continue;
    next_layer = deepest - best.begin() + 1;
    solutions.push_back(best);
  }
  return solutions;
}

}  // namespace circlet
