// Unary functions, softmax, losses and optimizers against their definitions in double precision.
#include <algorithm>
#include <numbers>
#include <numeric>

#include "kernel_test.h"
#include "kernels/loss.h"
#include "kernels/optimizer.h"
#include "kernels/softmax.h"
#include "kernels/unary.h"

namespace circlet::kernels::test {
namespace {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double definition(const Unary& f, double x) {
  switch (f.function) {
    case Unary::Clamp: return std::clamp<double>(x, f.a, f.b);
    case Unary::Affine: return f.a * x + f.b;
    case Unary::LeakyRelu: return x > 0 ? x : f.a * x;
    case Unary::Tanh: return std::tanh(x);
    case Unary::Logistic: return sigmoid(x);
    case Unary::Elu: return x > 0 ? x : std::expm1(x);
    case Unary::Gelu: return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Unary::GeluTanh: return x * sigmoid(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x));
    case Unary::HardSwish: return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    case Unary::Swish: return x * sigmoid(f.a * x);
    case Unary::Exp: return std::exp(x);
    case Unary::Log: return std::log(x);
    case Unary::Sqrt: return std::sqrt(x);
    case Unary::Rsqrt: return 1 / std::sqrt(x);
    case Unary::Square: return x * x;
    case Unary::Abs: return std::abs(x);
    case Unary::Sin: return std::sin(x);
    case Unary::Cos: return std::cos(x);
    case Unary::Floor: return std::floor(x);
    case Unary::Ceil: return std::ceil(x);
    case Unary::Round: return std::nearbyint(x);
    case Unary::Sign: break;
  }
  return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x);
}

std::vector<Unary> all_functions() {
  std::vector<Unary> all = {{Unary::Clamp, 0, 6}, {Unary::LeakyRelu, 0}, {Unary::LeakyRelu, 0.25}};
  for (int function = 0; function <= Unary::Sign; ++function)
    all.push_back({static_cast<Unary::Function>(function), -0.5, 2});
  return all;
}

TEST_CASE("unary functions are right over the whole float range", "[unary]") {
  std::mt19937 random(1);
  Floats x = {0, 0.49999997F, 0.5, 1, 1.5, 2.5, 88.7F, 88.8F, 200, 8388607.5F, 8388609, 3.4e38F, INFINITY, NAN};
  for (const float exponent : random_floats(random, 1500, -149, 127)) x.push_back(std::exp2(exponent));
  for (const float exponent : random_floats(random, 1500, -4, 7)) x.push_back(std::exp2(exponent));
  for (const float value : Floats(x)) x.push_back(-value);
  for (const Unary& f : all_functions()) {
    const bool gelu = f.function == Unary::Gelu || f.function == Unary::GeluTanh;
    on_every_target([&] {
      Floats y = x;
      unary(f, y.size(), y.data(), y.data());
      for (std::size_t i = 0; i < x.size(); ++i) {
        const float want = definition(f, x[i]);
        if (y[i] == want || (std::isnan(y[i]) && std::isnan(want))) continue;
        // GELU's tail magnifies the rounding of its exponent.
        const double relative = 1e-6 * (gelu && x[i] < 0 ? 1 + std::min(x[i] * x[i], 200.0F) / 5 : 1);
        if (std::isfinite(want) && std::abs(y[i] - want) <= relative * std::abs(want) + 2e-37) continue;
        FAIL("function " << f.function << " of " << x[i] << " is " << y[i] << ", off by " << y[i] - want);
      }
    });
  }
}

TEST_CASE("unary gradients match finite differences", "[unary]") {
  std::mt19937 random(2);
  for (const Unary& f : all_functions()) {
    CAPTURE(f.function, f.a);
    const bool positive = f.function == Unary::Log || f.function == Unary::Sqrt || f.function == Unary::Rsqrt;
    const Floats x = random_floats(random, 203, positive ? 0.01 : -8, 8), dy = random_floats(random, x.size());
    Doubles expected;
    for (std::size_t i = 0; i < x.size(); ++i) {
      expected.push_back(dy[i] * (definition(f, x[i] + 1e-6) - definition(f, x[i] - 1e-6)) / 2e-6);
    }
    on_every_target([&] {
      Floats saved = x, dx = dy;
      if (saved_for_gradient(f) == Saved::Output) unary(f, x.size(), x.data(), saved.data());
      unary_gradient(f, x.size(), saved_for_gradient(f) == Saved::Nothing ? nullptr : saved.data(), dx.data(),
                     dx.data());
      require_close(dx, expected, 3e-6);
    });
  }
}

TEST_CASE("gradients at kinks and far out follow TensorFlow", "[unary]") {
  const auto slope = [](const Unary& f, float saved) {
    const float dy = 1;
    unary_gradient(f, 1, &saved, &dy, &saved);
    return saved;
  };
  on_every_target([&] {
    CHECK(slope({Unary::Abs}, 0) == 0);
    CHECK(slope({Unary::LeakyRelu, 0.25}, 0) == 0.25);
    CHECK(slope({Unary::Clamp, 0, 6}, 0) == 0);
    CHECK(slope({Unary::Clamp, 0, 6}, 6) == 0);
    for (const auto function : {Unary::Gelu, Unary::GeluTanh, Unary::HardSwish}) {
      CHECK(slope({function}, 1e30F) == 1);
      CHECK(slope({function}, -1e30F) == 0);
      CHECK(std::isnan(slope({function}, NAN)));
    }
  });
}

Doubles softmax_of(const float* x, Index width, double beta) {
  Doubles y;
  for (Index i = 0; i < width; ++i) y.push_back(x[i] == -INFINITY ? 0 : std::exp(beta * x[i]));
  const double sum = std::accumulate(y.begin(), y.end(), 0.0);
  for (double& value : y) value = sum == 0 ? 0 : value / sum;
  return y;
}

TEST_CASE("softmax and its gradient take masks, NaN and large logits, in place", "[softmax]") {
  std::mt19937 random(3);
  const Index rows = 11;
  for (const Index width : {1, 2, 10, 16, 64, 131}) {
    for (const float beta : {1.0F, 1.7F, -0.5F}) {
      CAPTURE(width, beta);
      Floats x = random_floats(random, rows * width, 95, 105);
      const Floats dy = random_floats(random, x.size());
      x[0] = -INFINITY;
      x[width] = NAN;
      std::fill_n(&x[2 * width], width, -INFINITY);
      Doubles y, dx;
      for (Index at = 0; at < rows * width; at += width) {
        const Doubles row = softmax_of(&x[at], width, beta);
        const double mean = std::inner_product(row.begin(), row.end(), &dy[at], 0.0);
        for (Index i = 0; i < width; ++i) dx.push_back(beta * row[i] * (dy[at + i] - mean));
        y.insert(y.end(), row.begin(), row.end());
      }
      on_every_target([&] {
        Floats values = x;
        softmax(rows, width, beta, values.data(), values.data());
        require_close(values, y);
        softmax_gradient(rows, width, beta, values.data(), dy.data(), values.data());
        require_close(values, dx);
      });
    }
  }
}

double row_loss(Loss kind, const Doubles& x, const float* target) {
  double partition = 0, total = 0;
  for (const double logit : x) partition += std::exp(logit);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double t = target[i], error = std::abs(x[i] - t);
    const double entropy = -t * std::log(sigmoid(x[i])) - (1 - t) * std::log(sigmoid(-x[i]));
    const double wrong = t * sigmoid(-x[i]) + (1 - t) * sigmoid(x[i]);
    switch (kind) {
      case Loss::MeanSquaredError: total += error * error; break;
      case Loss::MeanAbsoluteError: total += error; break;
      case Loss::Huber: total += error < 1 ? error * error / 2 : error - 0.5; break;
      case Loss::CrossEntropy: total += t * (std::log(partition) - x[i]); break;
      case Loss::BinaryCrossEntropy: total += entropy; break;
      case Loss::Focal: total += (0.25 * t + 0.75 * (1 - t)) * wrong * wrong * entropy; break;
      case Loss::Dice: FAIL("dice is no sum over rows");
    }
  }
  return kind == Loss::CrossEntropy ? total : total / x.size();
}

TEST_CASE("losses match Keras's, and their gradients finite differences", "[loss]") {
  std::mt19937 random(4);
  for (int trial = 0; trial < 36; ++trial) {
    const auto kind = static_cast<Loss>(trial % 6);
    const bool has_tiles = trial >= 24, skips_ignored = trial / 6 % 2 == 1;
    const Index rows = has_tiles ? 19 : 3, width = random_between(random, 1, has_tiles ? 9 : 40);
    const float reach = trial / 12 != 1 ? 3 : 120, weight = 2.5;
    CAPTURE(kind, width, reach);
    Floats x = random_floats(random, rows * width, -reach, reach);
    Floats target = random_floats(random, x.size(), 0, 1);
    if (skips_ignored) std::fill_n(&target[width], width, ignored_target);
    double expected = 0;
    Doubles slopes;
    for (Index at = 0; at < rows * width; at += width) {
      const auto nudged = [&](Index i, double by) {
        Doubles row(x.begin() + at, x.begin() + at + width);
        row[i] += by;
        return target[at] < 0 ? 0 : row_loss(kind, row, &target[at]) / rows;
      };
      expected += nudged(0, 0);
      for (Index i = 0; i < width; ++i) slopes.push_back(weight * (nudged(i, 1e-5) - nudged(i, -1e-5)) / 2e-5);
    }
    on_every_target([&] {
      Floats gradient = target;
      CHECK(loss(kind, rows, width, x.data(), gradient.data(), weight, gradient.data(), skips_ignored) ==
            Approx(expected).margin(1e-7));
      require_close(gradient, slopes);
    });
    x[has_tiles ? 0 : x.size() - 1] = NAN;
    std::vector<float> unused(x.size());
    on_every_target([&] { CHECK(std::isnan(loss(kind, rows, width, x.data(), target.data(), 1, unused.data()))); });
  }
}

double dice_of(const Doubles& p, const Floats& target, Index width) {
  double total = 0;
  for (Index column = 0; column < width; ++column) {
    double both = 0, either = 0, counted = 0;
    for (Index at = column; at < std::ssize(p); at += width) {
      if (target[at] < 0) continue;
      both += p[at] * target[at];
      either += p[at] + target[at];
      ++counted;
    }
    total += counted * (1 - (2 * both + 1) / (either + 1));
  }
  return total / p.size();
}

TEST_CASE("dice has a term for each column, and its gradient matches finite differences", "[loss]") {
  std::mt19937 random(5);
  const Index rows = 6, width = GENERATE(1, 3, 35);
  const Floats p = random_floats(random, rows * width, 0, 1);
  Floats target = random_floats(random, p.size(), 0, 1);
  std::fill_n(&target[width], width, ignored_target);
  const auto nudged = [&](Index i, double by) {
    Doubles all(p.begin(), p.end());
    all[i] += by;
    return dice_of(all, target, width);
  };
  Doubles slopes;
  for (Index i = 0; i < rows * width; ++i) slopes.push_back(2 * (nudged(i, 1e-5) - nudged(i, -1e-5)) / 2e-5);
  on_every_target([&] {
    Floats gradient = target;
    CHECK(loss(Loss::Dice, rows, width, p.data(), gradient.data(), 2, gradient.data(), true) == Approx(nudged(0, 0)));
    require_close(gradient, slopes);
  });
}

TEST_CASE("an ignored target is never met, in a tile or after one", "[loss]") {
  Floats prediction, target;
  for (int row = 0; row < 21; ++row) {
    prediction.insert(prediction.end(), {1, 1, -1});
    const Floats wanted = row % 3 == 0 ? Floats{1, 0, 0} : row % 3 == 1 ? Floats{0, 1, 0} : Floats(3, ignored_target);
    target.insert(target.end(), wanted.begin(), wanted.end());
  }
  on_every_target([&] {
    CHECK(categorical_accuracy(21, 3, prediction.data(), target.data()) == Approx(1.0 / 3));
    CHECK(binary_accuracy(63, 0, prediction.data(), target.data()) == Approx(4.0 / 9));
  });
}

TEST_CASE("a masked class costs no cross-entropy", "[loss]") {
  const Floats logits = {1, -INFINITY, 1}, target = {1, 0, 0};
  on_every_target([&] {
    Floats gradient(3);
    CHECK(loss(Loss::CrossEntropy, 1, 3, logits.data(), target.data(), 1, gradient.data()) ==
          Approx(std::numbers::ln2));
    require_close(gradient, Doubles{-0.5, 0, 0.5});
  });
}

TEST_CASE("accuracies count first maxima and strict thresholds", "[loss]") {
  const Floats prediction = {2, 2, 0, 1, 3, -1, 5, 4}, target = {1, 0, 0, 1, 0, 1, 1, 0};
  CHECK(categorical_accuracy(4, 2, prediction.data(), target.data()) == 0.75);
  CHECK(binary_accuracy(8, 0, prediction.data(), target.data()) == 0.5);
}

struct Parameter {
  double weight, mean = 0, power = 0;

  void step(const UpdateRule& rule, double gradient, int t) {
    if (rule.optimizer == Optimizer::AdamW) {
      weight -= rule.learning_rate * rule.weight_decay * weight;
    } else {
      gradient += rule.weight_decay * weight;
    }
    if (rule.optimizer == Optimizer::Sgd) {
      mean = rule.momentum * mean + gradient;
      weight -= rule.learning_rate * mean;
      return;
    }
    mean = std::lerp(gradient, mean, rule.beta1);
    power = std::lerp(gradient * gradient, power, rule.beta2);
    const double spread = std::sqrt(power / (1 - std::pow(rule.beta2, t))) + rule.epsilon;
    weight -= rule.learning_rate * mean / (1 - std::pow(rule.beta1, t)) / spread;
  }
};

TEST_CASE("optimizers follow PyTorch's definitions", "[optimizer]") {
  const UpdateRule rules[] = {{Optimizer::Sgd, 0.1},
                              {.optimizer = Optimizer::Sgd, .learning_rate = 0.1, .momentum = 0.9, .weight_decay = 0.2},
                              {Optimizer::Adam, 0.1},
                              {Optimizer::Adam, 0.1, 0, 0.8, 0.9, 0.01, 0.2},
                              {.optimizer = Optimizer::AdamW, .learning_rate = 0.1, .weight_decay = 0.2}};
  const Index first = 5, count = 53;
  for (const UpdateRule& rule : rules) {
    on_every_target([&] {
      std::mt19937 random(5);
      const bool adaptive = rule.optimizer != Optimizer::Sgd;
      Floats weights = random_floats(random, count), means(count), powers(count);
      std::vector<Parameter> parameters;
      for (const float weight : weights) parameters.push_back({weight});
      for (int t = 1; t <= 6; ++t) {
        const int workers = 1 + t % 3;
        const Floats all = random_floats(random, first + workers * count);
        std::vector<const float*> gradients(workers);
        for (int worker = 0; worker < workers; ++worker) gradients[worker] = &all[worker * count];
        UpdateStep step = at_step(rule, t);
        step.gradient_scale = 0.5;
        update(step, gradients.data(), workers, first, count, weights.data(),
               adaptive || rule.momentum != 0 ? means.data() : nullptr, adaptive ? powers.data() : nullptr);
        Doubles expected;
        for (Index i = 0; i < count; ++i) {
          double sum = 0;
          for (const float* gradient : gradients) sum += gradient[first + i];
          parameters[i].step(rule, sum / 2, t);
          expected.push_back(parameters[i].weight);
        }
        require_close(weights, expected, 1e-6);
      }
    });
  }
}

}  // namespace
}  // namespace circlet::kernels::test
