#include "passes/polynomial.h"

#include <algorithm>
#include <cmath>

namespace circlet {

Polynomial Polynomial::constant(double value) {
  return value == 0 ? Polynomial(Terms{}) : Polynomial{{Monomial{}, value}};
}

double Polynomial::operator[](const Monomial& monomial) const {
  const auto found = terms_.find(monomial);
  return found == terms_.end() ? 0 : found->second;
}

// Only the constant term may vanish. Another one still carries its factors' NaN.
Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  for (const auto& [monomial, coefficient] : other.terms_) sum.terms_[monomial] += coefficient;
  if (sum[{}] == 0) sum.terms_.erase(Monomial{});
  return sum;
}

Polynomial Polynomial::operator*(double factor) const {
  Polynomial product = *this;
  for (auto& term : product.terms_) term.second *= factor;
  return product;
}

std::optional<Polynomial> Polynomial::times(const Polynomial& other) const {
  constexpr std::size_t most_terms = 16;
  constexpr int highest_power = 4;
  if (terms_.empty() || other.terms_.empty() || terms_.size() * other.terms_.size() > most_terms) return std::nullopt;
  Terms product;
  for (const auto& [a, a_coefficient] : terms_) {
    for (const auto& [b, b_coefficient] : other.terms_) {
      if (a.row != no_node && b.row != no_node) return std::nullopt;
      const Monomial both{a.x + b.x, a.mean + b.mean, a.mean_square + b.mean_square, a.core + b.core,
                          std::max(a.row, b.row)};
      if (std::max({both.x, both.mean, both.mean_square, std::abs(both.core)}) > highest_power) return std::nullopt;
      product[both] += a_coefficient * b_coefficient;
    }
  }
  return Polynomial(std::move(product));
}

std::optional<Polynomial> Polynomial::inverse() const {
  if (terms_.size() != 1) return std::nullopt;
  const auto& [monomial, coefficient] = *terms_.begin();
  if (monomial != Monomial{.core = monomial.core} || coefficient == 0) return std::nullopt;
  return Polynomial{{Monomial{.core = -monomial.core}, 1 / coefficient}};
}

std::optional<Polynomial> Polynomial::row_mean() const {
  Terms means;
  for (const auto& [monomial, coefficient] : terms_) {
    if (monomial.x > 2 || monomial.core != 0 || monomial.row != no_node) return std::nullopt;
    means[{.mean = monomial.mean + (monomial.x == 1 ? 1 : 0),
           .mean_square = monomial.mean_square + (monomial.x == 2 ? 1 : 0)}] += coefficient;
  }
  return Polynomial(std::move(means));
}

bool Polynomial::matches(const Polynomial& other) const {
  constexpr double rounding = 4e-7;  // a few constants, each within 6e-8
  return std::ranges::equal(terms_, other.terms_, [](const auto& a, const auto& b) {
    return a.first == b.first && std::isfinite(b.second) &&
           std::abs(a.second - b.second) <= rounding * std::abs(b.second);
  });
}

}  // namespace circlet
