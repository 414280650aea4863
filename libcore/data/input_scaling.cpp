#include "data/input_scaling.h"

#include <algorithm>

#include "data/files/port_files.h"
#include "data/images/image_layout.h"
#include "data/sample_shapes.h"

namespace circlet {

Scaling as_scaling(const Preprocessing& preprocessing) {
  if (preprocessing.empty()) return {};
  const auto [scale, offset] = preprocessing.rescale.value_or(Rescale{});
  Scaling scaling(std::max<std::size_t>({1, preprocessing.mean.size(), preprocessing.deviation.size()}));
  for (std::size_t channel = 0; channel < scaling.size(); ++channel) {
    const double mean = preprocessing.mean.empty() ? 0 : preprocessing.mean[channel % preprocessing.mean.size()];
    const double deviation =
        preprocessing.deviation.empty() ? 1 : preprocessing.deviation[channel % preprocessing.deviation.size()];
    scaling[channel] = {scale / deviation, (offset - mean) / deviation};
  }
  return scaling;
}

Preprocessing as_preprocessing(const Scaling& scaling) {
  if (scaling.size() == 1) return {.rescale = scaling[0]};
  Preprocessing preprocessing;
  for (const Rescale& back : inverse_of(scaling)) {
    preprocessing.mean.push_back(back.offset);
    preprocessing.deviation.push_back(back.scale);
  }
  return preprocessing;
}

ChannelAxis channel_axis_of(const Port& port, Index samples_per_run) {
  const Shape sample = sample_shape(port.shape, samples_per_run);
  const auto image = sample.size() == 3 && sample[0] == 1 ? std::nullopt : image_layout(sample);
  if (!image) return {sample.empty() ? 1 : sample.back()};
  return {image->channels, image->channels_first ? image->height * image->width : 1};
}

InputScaling::InputScaling(const Preprocessing& preprocessing, const Port& port, Index samples_per_run)
    : channels_(as_scaling(preprocessing)) {
  const ChannelAxis axis = channel_axis_of(port, samples_per_run);
  const auto check_count = [&](const std::vector<double>& values, const char* key) {
    if (values.size() <= 1 || std::ssize(values) == axis.channels) return;
    fail(Code::BadData, "{}: expected one value{} for input {}, found {}", Message::naming(key),
         axis.channels > 1 ? fmt::format(", or one for each of {} channels,", axis.channels) : "", describe_port(port),
         values.size());
  };
  check_count(preprocessing.deviation, "std");
  check_count(preprocessing.mean, "mean");
  channel_stride_ = axis.stride;
}

// In double, so that a scale of 1/255 gives what dividing by 255 does.
void InputScaling::apply(std::span<float> sample) const {
  if (channels_.empty()) return;
  const Index stride = channels_.size() == 1 ? std::ssize(sample) : channel_stride_;
  for (Index start = 0; start < std::ssize(sample);) {
    for (const auto [scale, offset] : channels_) {
      for (float& value : sample.subspan(start, stride)) value = static_cast<float>(value * scale + offset);
      start += stride;
    }
  }
}

}  // namespace circlet
