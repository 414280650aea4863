// The forward check and the finite-difference check of an operator case.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "support/case_trial.h"

namespace circlet::test {
namespace {

// Two workers get 3 and 2 of them, so a micro-batch of 2 does not divide.
constexpr int sample_count = 5;

struct NamedStrategy {
  const char* name;
  Strategy strategy;
};

constexpr std::array<NamedStrategy, 3> strategies = {{
    {"one thread", {.micro_batch = sample_count}},
    {"two workers", {.threads = 2, .micro_batch = 2}},
    {"shared operators", {.threads = 2, .micro_batch = 3, .share_operators = true}},
}};

template <class... Args>
[[noreturn]] void report(fmt::format_string<Args...> format, Args&&... args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

std::set<Feeds> ways_to_feed(const OperatorCase& test) {
  using enum Feed;
  std::set<Feeds> ways{feeds_with(test, 0, Activation, Parameter)};
  for (const Feed all : {Input, Constant, Parameter, Activation}) ways.insert(feeds_with(test, 0, all, all));
  for (std::size_t chosen = 0; chosen < test.operands.size(); ++chosen) {
    for (const Feed one : {Constant, Parameter}) ways.insert(feeds_with(test, chosen, one, Input));
    for (const Feed one : {Input, Activation}) ways.insert(feeds_with(test, chosen, one, Constant));
  }
  return ways;
}

std::string describe(const Feeds& feeds) {
  constexpr std::array names = {"input", "constant", "parameter", "activation"};
  std::string text;
  for (const Feed feed : feeds) text += fmt::format("{}{}", text.empty() ? "" : ", ", names[static_cast<int>(feed)]);
  return text;
}

void compare(const NdArray& found, const NdArray& expected, double tolerance, const std::string& place) {
  if (found.shape != expected.shape || found.values.size() != expected.values.size()) {
    report("{} has shape {}; expected {} with {} values", place, to_string(found.shape), to_string(expected.shape),
           expected.values.size());
  }
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    const double a = found.values[i], b = expected.values[i];
    const bool is_close = std::isfinite(b) && std::abs(a - b) <= tolerance * (1 + std::abs(b));
    if (is_close || a == b || (std::isnan(a) && std::isnan(b))) continue;
    report("{}, element {} is {}; expected {}", place, i, a, b);
  }
}

void check_forward(const OperatorCase& test, const Trial& trial) {
  const Samples expected = trial.expected_outputs();
  for (const auto& [name, strategy] : strategies) {
    const Samples found = trial.run(strategy);
    if (found[0].size() != expected[0].size()) report("{} outputs; expected {}", found[0].size(), expected[0].size());
    for (int sample = 0; sample < sample_count; ++sample) {
      for (int output = 0; output < std::ssize(found[sample]); ++output) {
        compare(found[sample][output], expected[sample][output],
                trial.has_float_output(output) ? test.details.tolerance : 0,
                fmt::format("{}: sample {}, output {}", name, sample, output));
      }
    }
  }
}

double dot(const NdArray& a, const NdArray& b) {
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

// Compares gradients with central differences of a randomly weighted sum of the float outputs.
class GradientCheck {
 public:
  GradientCheck(const OperatorCase& test, const Trial& trial)
      : test_(test),
        trial_(trial),
        step_(test.outcome.oracle ? 1e-7 : 1.0 / 512),
        tolerance_(test.outcome.oracle ? 10 * test.details.tolerance : 1e-2),
        outputs_(test.outcome.oracle ? trial.expected_outputs() : trial.run({})),
        weights_(outputs_) {
    for (NdArrays& sample : weights_) {
      for (int output = 0; output < std::ssize(sample); ++output) {
        const double size = trial.has_float_output(output) ? 1 : 0;
        sample[output] = draw(sample[output].shape, -size, size, random_);
      }
    }
  }

  void run() {
    if (std::ranges::all_of(weights_[0], [](const NdArray& weights) { return dot(weights, weights) == 0; })) return;
    std::vector<NdArrays> by_operand(trial_.trained_operands().size());
    for (const NamedStrategy& each : strategies) {
      const NdArrays gradients = trial_.gradients(outputs_, weights_, each.strategy);
      for (std::size_t i = 0; i < gradients.size(); ++i) by_operand[i].push_back(gradients[i]);
    }
    for (std::size_t i = 0; i < by_operand.size(); ++i) check_operand(trial_.trained_operands()[i], by_operand[i]);
  }

 private:
  // `gradients` has one for each strategy.
  void check_operand(int operand, const NdArrays& gradients) {
    if (test_.details.no_gradient.contains(operand)) {
      for (const NdArray& gradient : gradients) {
        if (dot(gradient, gradient) != 0) report("operand {} gets a gradient; expected none", operand);
      }
      return;
    }
    int compared = 0;
    for (const NdArray& direction : directions(test_.operands[operand])) {
      const double right = slope(operand, direction, step_), left = slope(operand, direction, -step_);
      const double central = (right + left) / 2;
      const double allowed = tolerance_ * (1 + std::abs(central));
      if (std::abs(right - left) > allowed) continue;  // a kink lies within the step
      ++compared;
      for (std::size_t i = 0; i < gradients.size(); ++i) {
        const double found = dot(gradients[i], direction);
        if (std::abs(found - central) <= allowed) continue;
        report("{}: the gradient of operand {} gives a slope of {}; differences give {}", strategies[i].name, operand,
               found, central);
      }
    }
    if (compared == 0) report("operand {} lies at a kink in every direction, so its gradient is unchecked", operand);
  }

  // A random direction tries all elements at once. Listed values may lie at kinks, so those move one at a time.
  NdArrays directions(const OperandSpec& spec) {
    if (spec.values.empty()) return {draw(spec.shape, -1, 1, random_), draw(spec.shape, -1, 1, random_)};
    constexpr std::size_t most = 12;
    const std::size_t count = spec.values.size();
    NdArrays units(std::min(count, most), filled(spec.shape));
    for (std::size_t i = 0; i < units.size(); ++i) units[i].values[i * count / units.size()] = 1;
    return units;
  }

  double slope(int operand, const NdArray& direction, double step) const {
    const Samples moved = trial_.outputs_after_move(operand, direction, step);
    double change = 0;
    for (int sample = 0; sample < sample_count; ++sample) {
      for (std::size_t output = 0; output < moved[sample].size(); ++output) {
        const NdArray& weights = weights_[sample][output];
        change += dot(weights, moved[sample][output]) - dot(weights, outputs_[sample][output]);
      }
    }
    return change / step;
  }

  const OperatorCase& test_;
  const Trial& trial_;
  double step_;
  double tolerance_;
  Samples outputs_;
  Samples weights_;
  std::mt19937 random_{2};
};

std::string find_refusal_fault(const OperatorCase& test, Code expected) {
  try {
    Trial(test, feeds_with(test, 0, Feed::Input, Feed::Input), 1).run({});
  } catch (const Error& error) {
    if (error.code() == expected) return {};
    return fmt::format("refused with {} ({}); expected {}", info(error.code()).id, error.what(), info(expected).id);
  }
  return fmt::format("it runs; expected {}", info(expected).id);
}

}  // namespace

std::string find_fault(const OperatorCase& test) {
  if (test.outcome.refusal) return find_refusal_fault(test, *test.outcome.refusal);
  for (const Feeds& feeds : ways_to_feed(test)) {
    try {
      const Trial trial(test, feeds, sample_count);
      if (trial.trained_operands().empty()) {
        check_forward(test, trial);
      } else {
        GradientCheck(test, trial).run();
      }
    } catch (const std::exception& fault) {
      return fmt::format("fed as ({}): {}", describe(feeds), fault.what());
    }
  }
  return {};
}

}  // namespace circlet::test
