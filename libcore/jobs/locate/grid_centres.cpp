#include "jobs/locate/grid_centres.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

void make_probabilities(std::span<float> logits) {
  const float largest = std::ranges::max(logits);
  float total = 0;
  for (float& value : logits) {
    value = std::exp(value - largest);
    total += value;
  }
  for (float& value : logits) value /= total;
}

// One class's scores. Cells are numbered row by row.
class ClassGrid {
 public:
  ClassGrid(std::span<const float> scores, const Shape& shape, Index channel)
      : scores_(scores),
        height_(shape[shape.size() - 3]),
        width_(shape[shape.size() - 2]),
        channels_(shape.back()),
        channel_(channel),
        is_taken_(height_ * width_) {}

  void add_objects(int class_index, std::vector<FoundObject>& found) {
    for (Index cell = 0; cell < height_ * width_; ++cell) {
      if (is_taken_[cell] || (score(cell) <= least_cell_score && !is_peak(cell))) continue;
      const std::vector<Index> cells = take_group(cell);
      const Index best = std::ranges::max(cells, {}, [&](Index each) { return score(each); });
      found.push_back({box_of(cells), score(best), class_index});
    }
  }

 private:
  float score(Index cell) const { return scores_[cell * channels_ + channel_]; }

  // The cell itself too.
  template <class Visit>
  void for_each_touching(Index cell, Visit visit) const {
    const Index row = cell / width_, column = cell % width_;
    for (Index y = std::max<Index>(row - 1, 0); y < std::min(row + 2, height_); ++y) {
      for (Index x = std::max<Index>(column - 1, 0); x < std::min(column + 2, width_); ++x) visit(y * width_ + x);
    }
  }

  // Of equal cells, the first.
  bool is_peak(Index cell) const {
    bool is_best = score(cell) > 0;
    for_each_touching(cell, [&](Index other) {
      if (other < cell ? score(other) >= score(cell) : score(other) > score(cell)) is_best = false;
    });
    return is_best;
  }

  std::vector<Index> take_group(Index first) {
    std::vector<Index> cells{first};
    is_taken_[first] = true;
    for (std::size_t next = 0; next < cells.size(); ++next) {
      for_each_touching(cells[next], [&](Index other) {
        if (is_taken_[other] || score(other) <= least_cell_score) return;
        is_taken_[other] = true;
        cells.push_back(other);
      });
    }
    return cells;
  }

  Box box_of(const std::vector<Index>& cells) const {
    // The centre along one axis, and how far the box reaches to either side.
    const auto measure = [&](Index size, auto position_of) {
      const auto [least, most] = std::ranges::minmax(cells, {}, position_of);
      double total = 0;
      for (const Index cell : cells) total += static_cast<double>(position_of(cell)) + 0.5;
      const double centre = total / static_cast<double>(std::ssize(cells) * size);
      const double extent = static_cast<double>(position_of(most) - position_of(least) + 1) / static_cast<double>(size);
      return std::pair(centre, std::min({extent / 2, centre, 1 - centre}));
    };
    const auto [x, across] = measure(width_, [&](Index cell) { return cell % width_; });
    const auto [y, down] = measure(height_, [&](Index cell) { return cell / width_; });
    return {x - across, y - down, x + across, y + down};
  }

  std::span<const float> scores_;
  Index height_, width_, channels_, channel_;
  std::vector<bool> is_taken_;
};

}  // namespace

std::vector<FoundObject> grid_centres(const Detector& detector, const SampleOutput& grid) {
  std::vector<float> scores(grid.values.begin(), grid.values.end());
  const Index channels = grid.shape.back();
  for (Index first = 0; detector.scores_are_logits && first < std::ssize(scores); first += channels) {
    make_probabilities(std::span(scores).subspan(first, channels));
  }
  std::vector<FoundObject> found;
  for (int class_index = 0; class_index < detector.classes; ++class_index) {
    ClassGrid(scores, grid.shape, channels - detector.classes + class_index).add_objects(class_index, found);
  }
  return found;
}

}  // namespace circlet
