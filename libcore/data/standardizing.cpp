#include "data/standardizing.h"

#include <cmath>

#include "data/input_scaling.h"
#include "data/logs/window_shape.h"
#include "data/sample_shapes.h"

namespace circlet {
namespace {

// Sums of distances from the first value, which lose nothing to a large mean.
class ColumnMoments {
 public:
  void add(double value) {
    if (count_ == 0) origin_ = value;
    count_ += 1;
    sum_ += value - origin_;
    squares_ += (value - origin_) * (value - origin_);
  }

  double mean() const { return origin_ + sum_ / count_; }
  double deviation() const { return std::sqrt(std::max(0.0, squares_ - sum_ * sum_ / count_) / count_); }
  bool is_finite() const { return std::isfinite(squares_); }

 private:
  double origin_ = 0, count_ = 0, sum_ = 0, squares_ = 0;
};

// A table keeps its own columns, whatever shape the input gives them.
ChannelAxis axis_of_columns(const Dataset& data, const Port& input) {
  const Shape sample = sample_shape(input.shape, data.samples_per_run());
  const Index elements = element_count(sample);
  if (std::ssize(data.column_names()) == elements && !looks_like_picture(input, data.samples_per_run()))
    return {elements};
  return channel_axis_of(input, data.samples_per_run());
}

}  // namespace

Preprocessing standardizing_of(const Dataset& data, const Port& input, std::optional<ValueRange> room) {
  const Column& column = data.reading()->column;
  const ChannelAxis axis =
      axis_of_columns(data, with_columns_last(input, data.samples_per_run(), data.signals().window));
  std::vector<ColumnMoments> moments(axis.channels);
  std::vector<double> values(column.sample_elements);
  for (Index sample = 0; sample < data.size(); ++sample) {
    data.read_raw(sample, values);
    for (Index i = 0; i < std::ssize(values); ++i) moments[i / axis.stride % axis.channels].add(values[i]);
  }
  if (!std::ranges::all_of(moments, &ColumnMoments::is_finite)) column.check_values();

  constexpr double deviations_in_room = 6;
  const double spread = room ? room->width() / deviations_in_room : 1, centre = room ? (room->low + room->high) / 2 : 0;
  Preprocessing preprocessing;
  for (const ColumnMoments& found : moments) {
    const double deviation = (found.deviation() > 0 ? found.deviation() : 1) / spread;
    preprocessing.mean.push_back(found.mean() - centre * deviation);
    preprocessing.deviation.push_back(deviation);
  }
  return preprocessing;
}

}  // namespace circlet
