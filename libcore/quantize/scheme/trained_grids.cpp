#include "quantize/scheme/trained_grids.h"

#include <cmath>

namespace circlet {
namespace {

// Of a range's width. Any new scale rounds every value otherwise, which a smaller move is not worth.
constexpr float least_move = 1.0F / 128;

// Of their width in the file. Weights that shrink further have lost two bits, and get a finer grid.
constexpr float least_weight_share = 0.25F;

// In steps. Weights saturate this far before their channel takes a new scale, which rounds all the others anew.
constexpr float most_overhang = 1.5F;

}  // namespace

Grid grid_in_span(const Grid& initial, kernels::Extremes span) {
  const auto [low, high] = initial.span();
  if (std::max(std::abs(span.low - low), std::abs(span.high - high)) <= least_move * (high - low)) return initial;
  const bool is_symmetric = initial.codes == code_range(TensorType::Int16) && initial.zero_point == 0;
  return grid_covering(span, initial.codes, is_symmetric).value_or(initial);
}

kernels::Extremes WeightChannels::extremes(const float* weights, Index channel) const {
  kernels::Extremes values{0, 0};
  for_each_run(channel, [&](Index first, Index run) {
    const float* x = weights + first;
    values.include(run == 1 ? kernels::Extremes{*x, *x} : kernels::extremes_of(run, x));
  });
  return values;
}

Grid WeightChannels::fitted_grid(const float* weights, Index channel) const {
  return covering(extremes(weights, channel), narrow_grid(channel));
}

Grid WeightChannels::trained_grid(const float* weights, kernels::Extremes stored, Index channel) const {
  Grid grid = narrow_grid(channel);
  // Some files do use the lowest code, 4-bit ones above all.
  if (stored.low < grid.span().low - grid.scale / 2) grid = grids_.grids[channel];
  if (!follows_) return grid;
  const kernels::Extremes values = extremes(weights, channel);
  const float overhang = most_overhang * grid.scale;
  const bool fits = values.low >= grid.span().low - overhang && values.high <= grid.span().high + overhang;
  const bool fills = values.high - values.low >= least_weight_share * (stored.high - stored.low);
  return fits && fills ? grid : covering(values, grid);
}

Grid WeightChannels::narrow_grid(Index channel) const {
  Grid grid = grids_.grids[channel];
  if (is_symmetric_) grid.codes = grid.codes.narrow();
  return grid;
}

Grid WeightChannels::covering(kernels::Extremes values, const Grid& grid) const {
  return grid_covering(values, grid.codes, is_symmetric_).value_or(grid);
}

std::vector<Grid> grids_after_training(std::span<const float> weights, std::span<const float> stored,
                                       const ChannelGrids& grids, bool follows) {
  const WeightChannels channels(grids, std::ssize(weights), follows);
  std::vector<Grid> trained;
  trained.reserve(channels.size());
  for (Index channel = 0; channel < channels.size(); ++channel) {
    trained.push_back(channels.trained_grid(weights.data(), channels.extremes(stored.data(), channel), channel));
  }
  return trained;
}

std::vector<Grid> grids_for_weights(std::span<const float> weights, const ChannelGrids& grids) {
  const WeightChannels channels(grids, std::ssize(weights), true);
  std::vector<Grid> fitted;
  fitted.reserve(channels.size());
  for (Index channel = 0; channel < channels.size(); ++channel) {
    fitted.push_back(channels.fitted_grid(weights.data(), channel));
  }
  return fitted;
}

}  // namespace circlet
