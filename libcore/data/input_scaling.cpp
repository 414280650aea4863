#include "data/input_scaling.h"

#include <algorithm>

#include "data/images/image_layout.h"
#include "data/port_files.h"
#include "data/sample_shapes.h"

namespace circlet {

InputScaling::InputScaling(const Preprocessing& steps, const Port& port, Index samples_per_run) {
  if (steps.empty()) return;
  const Shape sample = sample_shape(port.shape, samples_per_run);
  const auto image = sample.size() == 3 && sample[0] == 1 ? std::nullopt : image_layout(sample);
  const Index channels = image ? image->channels : sample.empty() ? 1 : sample.back();
  const auto value_of_channel = [&](const std::vector<double>& values, const char* flag, Index channel, double absent) {
    if (values.size() > 1 && std::ssize(values) != channels) {
      fail(Code::BadData, "{}: expected one value{} for input {}, found {}", flag,
           channels > 1 ? fmt::format(", or one for each of {} channels,", channels) : "", describe_port(port),
           values.size());
    }
    return values.empty() ? absent : values[channel % values.size()];
  };
  const auto [scale, offset] = steps.rescale.value_or(Rescale{});
  const Index distinct = std::max<Index>({1, std::ssize(steps.mean), std::ssize(steps.deviation)});
  for (Index channel = 0; channel < distinct; ++channel) {
    const double deviation = value_of_channel(steps.deviation, "--std", channel, 1);
    channels_.push_back({scale / deviation, (offset - value_of_channel(steps.mean, "--mean", channel, 0)) / deviation});
  }
  if (image && image->channels_first) channel_stride_ = image->height * image->width;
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
