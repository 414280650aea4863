// Polynomials in a tensor and what is derived from it, by which two spellings of one formula are seen to be the same.
#pragma once

#include <compare>
#include <initializer_list>
#include <map>
#include <optional>
#include <utility>

#include "graph/graph.h"

namespace circlet {

// A product of powers.
struct Monomial {
  int x = 0;
  int mean = 0;          // of x, over its row
  int mean_square = 0;   // likewise
  int core = 0;          // the formula's one part that is no polynomial, such as an inverse root or a sigmoid
  NodeId row = no_node;  // a factor for each column, such as a learned scale

  auto operator<=>(const Monomial&) const = default;
};

class Polynomial {
 public:
  using Terms = std::map<Monomial, double>;

  Polynomial(std::initializer_list<Terms::value_type> terms) : terms_(terms) {}
  explicit Polynomial(Terms terms) : terms_(std::move(terms)) {}
  static Polynomial constant(double value);

  const Terms& terms() const { return terms_; }
  // The coefficient, or 0.
  double operator[](const Monomial& monomial) const;

  Polynomial operator+(const Polynomial& other) const;
  Polynomial operator*(double factor) const;
  // Nothing if the product is too long to be of interest, or has two rows in a term.
  std::optional<Polynomial> times(const Polynomial& other) const;
  // Of a number times a power of the core; otherwise nothing.
  std::optional<Polynomial> inverse() const;
  // The mean over each row of x, if the symbols can express it.
  std::optional<Polynomial> row_mean() const;

  // The same terms, with coefficients that differ only as float32 constants are rounded.
  bool matches(const Polynomial& other) const;

 private:
  Terms terms_;
};

}  // namespace circlet
