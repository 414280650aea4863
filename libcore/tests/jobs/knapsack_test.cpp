#include "jobs/auto_select/knapsack.h"

#include <algorithm>
#include <random>

#include "catch.h"

namespace circlet {
namespace {

// Memory as a planner sees it: what is picked, and a price for each layer that the backward pass crosses.
struct Problem {
  Offers offers;
  Index bytes_per_depth = 0;
  Index budget = 0;

  bool fits(const Picks& picks) const {
    Index bytes = bytes_per_depth * (picks.end() - std::ranges::find_if(picks, [](auto p) { return p.has_value(); }));
    for (std::size_t layer = 0; layer < picks.size(); ++layer) {
      if (const auto pick = picks[layer]) bytes += offers[layer][*pick].state_bytes + offers[layer][*pick].saved_bytes;
    }
    return bytes <= budget;
  }

  double gain(const Picks& picks) const {
    double sum = 0;
    for (std::size_t layer = 0; layer < picks.size(); ++layer) {
      if (const auto pick = picks[layer]) sum += offers[layer][*pick].gain;
    }
    return sum;
  }

  double best_gain(Picks& picks, std::size_t layer = 0) const {
    if (layer == picks.size()) return fits(picks) ? gain(picks) : 0;
    double best = 0;
    for (std::size_t offer = 0; offer <= offers[layer].size(); ++offer) {
      picks[layer] = offer < offers[layer].size() ? std::optional(offer) : std::nullopt;
      best = std::max(best, best_gain(picks, layer + 1));
    }
    return best;
  }

  std::vector<Picks> solve(int& questions) const {
    return solve_knapsacks(offers, [&](const Picks& picks) {
      ++questions;
      return fits(picks);
    });
  }

  Picks best_solution(int& questions) const {
    const std::vector<Picks> solutions = solve(questions);
    REQUIRE_FALSE(solutions.empty());
    for (const Picks& picks : solutions) CHECK(fits(picks));
    return std::ranges::max(solutions, {}, [&](const Picks& picks) { return gain(picks); });
  }
};

// Each layer offers a bias, a half and the whole.
Problem random_problem(unsigned seed, Index layers) {
  std::mt19937 random(seed);
  const auto draw = [&](Index most) { return 1 + static_cast<Index>(random()) % most; };
  Problem problem{.bytes_per_depth = draw(60), .budget = layers * (100 + draw(200))};
  for (Index layer = 0; layer < layers; ++layer) {
    const Index half = 20 + draw(300);
    const Index saved = draw(200);
    const auto gain = static_cast<double>(draw(100));
    problem.offers.push_back({{gain / 20, 4, 0}, {gain * 0.6, half, saved}, {gain, 2 * half, saved}});
  }
  return problem;
}

}  // namespace

TEST_CASE("knapsack: the picks fit, and come close to the best of all") {
  constexpr unsigned problems = 30;
  double shares = 0;
  for (unsigned seed = 0; seed < problems; ++seed) {
    CAPTURE(seed);
    const Problem problem = random_problem(seed, 6);
    int questions = 0;
    const Picks picks = problem.best_solution(questions);
    Picks trial(picks.size());
    const double share = problem.gain(picks) / problem.best_gain(trial);
    CHECK(share > 0.75);
    shares += share;
  }
  CHECK(shares / problems > 0.95);
}

TEST_CASE("knapsack: a deep model takes a bounded number of questions") {
  const Problem problem = random_problem(1, 150);
  int questions = 0;
  const Picks picks = problem.best_solution(questions);
  CHECK(questions <= most_questions_per_depth * static_cast<int>(most_depths));
  CHECK(problem.gain(picks) > 0.3 * problem.gain(Picks(picks.size(), 2)));
}

TEST_CASE("knapsack: each depth has its own solution") {
  const Problem problem{{{{5, 1}}, {}, {}, {{1, 10}, {20, 60}}}, 10, 75};
  int questions = 0;
  CHECK(problem.solve(questions) == std::vector<Picks>{{0, {}, {}, 0}, {{}, {}, {}, 1}});
}

}  // namespace circlet
