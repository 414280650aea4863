// The grids that training leaves: of an activation whose range has moved, and of each channel of trained weights.
#pragma once

#include <span>
#include <vector>

#include "model/grid.h"

namespace circlet {

// The grid that covers a span. It is of the same kind as `initial`, and is `initial` until an end has moved by enough
// to matter.
Grid grid_in_span(const Grid& initial, kernels::Extremes span);

// The channels of `count` weights. With `follows`, one whose weights have outgrown its grid, or shrunk far within it,
// takes the grid that covers them. `grids` outlives this.
class WeightChannels {
 public:
  WeightChannels(const ChannelGrids& grids, Index count, bool follows)
      : grids_(grids), count_(count), is_symmetric_(grids.is_symmetric()), follows_(follows) {}

  Index size() const { return std::ssize(grids_.grids); }
  kernels::Extremes extremes(const float* weights, Index channel) const;
  // The finest that covers the channel.
  Grid fitted_grid(const float* weights, Index channel) const;
  // `stored` is of the channel's weights in the file.
  Grid trained_grid(const float* weights, kernels::Extremes stored, Index channel) const;

  // Calls visit(first, count) for each run of the channel's weights.
  template <class Visit>
  void for_each_run(Index channel, Visit visit) const {
    for (Index first = channel * grids_.run; first < count_; first += size() * grids_.run) visit(first, grids_.run);
  }

 private:
  Grid narrow_grid(Index channel) const;
  Grid covering(kernels::Extremes values, const Grid& grid) const;

  const ChannelGrids& grids_;
  Index count_;
  bool is_symmetric_, follows_;
};

// The grids that rounded_weights() uses, given the weights that the file has.
std::vector<Grid> grids_after_training(std::span<const float> weights, std::span<const float> stored,
                                       const ChannelGrids& grids, bool follows);
// For new weights: grids of the same kind that cover each channel.
std::vector<Grid> grids_for_weights(std::span<const float> weights, const ChannelGrids& grids);

}  // namespace circlet
