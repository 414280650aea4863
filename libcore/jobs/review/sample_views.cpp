#include "jobs/review/sample_views.h"

#include <algorithm>

#include "data/sample_shapes.h"
#include "jobs/draw/drawn_file.h"

namespace circlet {

SampleViews::SampleViews(const Workload& workload) : data_(workload.data) {
  const std::optional<InputReading>& reading = data_->reading();
  if (!reading || data_->holds_logs()) return;
  const std::optional<ImageLayout> layout =
      image_layout(sample_shape(workload.entry.inputs[reading->input].shape, data_->samples_per_run()));
  constexpr Index least_side = 4;
  if (layout && std::min(layout->height, layout->width) >= least_side &&
      layout->elements() == reading->column.sample_elements) {
    layout_ = layout;
  }
}

ReviewedSample SampleViews::plain(Index sample) const {
  constexpr Index side = 192;
  ReviewedSample view{.name = name_of_sample(sample)};
  if (layout_) view.pictures.push_back(encode_drawing(canvas_of(sample, side), DrawnFormat::Jpeg));
  return view;
}

ReviewedSample SampleViews::marked(Index sample, const Mark& actual, const Mark& predicted) const {
  constexpr Index side = 400;
  ReviewedSample view{.name = name_of_sample(sample)};
  if (!layout_) return view;
  for (const Mark* mark : {&actual, &predicted}) {
    Canvas canvas = canvas_of(sample, side);
    (*mark)(canvas);
    view.pictures.push_back(encode_drawing(canvas, DrawnFormat::Jpeg));
  }
  return view;
}

std::string SampleViews::name_of_sample(Index sample) const {
  const std::string name = data_->sample_name(sample);
  if (data_->holds_logs()) return fmt::format("{}, row {}", name, data_->first_row(sample));
  return data_->names_files() ? name : "sample " + name;
}

// An array's numbers may have any range, so they are stretched from black to white.
Canvas SampleViews::canvas_of(Index sample, Index side) const {
  std::vector<double> values(layout_->elements());
  data_->read_raw(sample, values);
  double low = std::ranges::min(values), high = std::ranges::max(values);
  if (data_->image_preprocessing()) {
    low = std::min(low, 0.0);
    high = std::max(high, 255.0);
  }
  for (double& value : values) value = high > low ? (value - low) / (high - low) * 255 : 0;
  return {values, *layout_, side};
}

}  // namespace circlet
