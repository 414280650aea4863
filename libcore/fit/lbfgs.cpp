#include "fit/lbfgs.h"

#include <cmath>
#include <deque>

namespace circlet {
namespace {

constexpr std::size_t remembered_moves = (lbfgs_vectors - 5) / 2;
constexpr double sufficient_share = 1e-4;  // of the fall that the slope promises
constexpr double settled_share = 1e-6;     // of the value; a smaller fall is float32's noise

using Vector = std::vector<float>;

double dot(const Vector& a, const Vector& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += static_cast<double>(a[i]) * b[i];
  return sum;
}

// a + factor * b
Vector plus(Vector a, double factor, const Vector& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += static_cast<float>(factor) * b[i];
  return a;
}

struct Move {
  Vector of_point, of_gradient;
  double curvature = 0;  // their dot product
};

// The gradient times the inverse Hessian that the moves imply, by the two-loop recursion. The newest move is first.
Vector newton_step(const std::deque<Move>& moves, Vector gradient) {
  std::vector<double> shares;
  for (const Move& move : moves) {
    shares.push_back(dot(move.of_point, gradient) / move.curvature);
    gradient = plus(std::move(gradient), -shares.back(), move.of_gradient);
  }
  const double scale = moves.empty() ? 1 / std::sqrt(dot(gradient, gradient))
                                     : moves[0].curvature / dot(moves[0].of_gradient, moves[0].of_gradient);
  for (float& element : gradient) element *= static_cast<float>(scale);
  for (std::size_t i = moves.size(); i-- > 0;) {
    const double correction = shares[i] - dot(moves[i].of_gradient, gradient) / moves[i].curvature;
    gradient = plus(std::move(gradient), correction, moves[i].of_point);
  }
  return gradient;
}

}  // namespace

std::vector<float> minimize(const SmoothFunction& function, std::vector<float> start, int most_evaluations) {
  Vector point = std::move(start), gradient(point.size()), next_gradient(point.size());
  double value = function(point, gradient);
  std::deque<Move> moves;
  Vector step = newton_step(moves, gradient);
  double length = 1;
  for (int evaluation = 1; evaluation < most_evaluations; ++evaluation) {
    const double promised = length * dot(step, gradient);
    if (std::isnan(promised) || promised <= settled_share * std::abs(value)) break;
    Vector next = plus(point, -length, step);
    const double next_value = function(next, next_gradient);
    if (std::isnan(next_value) || next_value > value - sufficient_share * promised) {
      length /= 2;
      continue;
    }
    if (moves.size() == remembered_moves) moves.pop_back();
    Move move{plus(next, -1, point), plus(next_gradient, -1, gradient)};
    move.curvature = dot(move.of_point, move.of_gradient);
    if (move.curvature > 0) moves.push_front(std::move(move));
    point = std::move(next);
    gradient = next_gradient;
    value = next_value;
    step = newton_step(moves, gradient);
    length = 1;
  }
  return point;
}

}  // namespace circlet
