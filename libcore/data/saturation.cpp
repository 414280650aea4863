#include "data/saturation.h"

#include "data/files/odd_data.h"
#include "data/files/port_files.h"

namespace circlet {

void check_input_saturation(const Dataset& data, std::span<const Port> inputs, const Warn& warn) {
  constexpr Index most_samples = 16;
  constexpr double tolerated_share = 0.1;
  constexpr float widths_to_another_unit = 8;
  for (int input = 0; input < std::ssize(inputs); ++input) {
    const std::optional<QuantParams>& qparams = inputs[input].qparams;
    if (!qparams) continue;
    const kernels::Extremes range = qparams->span();
    const auto saturates = [&](float x) { return x < range.low - qparams->scale || x > range.high + qparams->scale; };
    const float far = widths_to_another_unit * (range.high - range.low);
    const auto is_far = [&](float x) { return x < range.low - far || x > range.high + far; };
    std::vector<float> values(element_count(inputs[input].shape) / data.samples_per_run());
    const Index samples = std::min(most_samples, data.size());
    Index outside = 0, far_outside = 0;
    for (Index sample = 0; sample < samples; ++sample) {
      data.read_input(input, sample, values);
      outside += std::ranges::count_if(values, saturates);
      far_outside += std::ranges::count_if(values, is_far);
    }
    const double share = static_cast<double>(outside) / static_cast<double>(samples * std::ssize(values));
    if (outside == 0 || share <= tolerated_share) continue;
    const InputReading& reading = *data.reading();
    if (reading.input == input && reading.origin == InputReading::Origin::None && 2 * far_outside > outside) {
      fail(Code::BadData,
           "{}: the quantized input {} holds {:.3g} to {:.3g}, and {:.0f}% of the first samples' values lie outside "
           "that, most of them far; bring them in with @rescale, @mean and @std, or pass @rescale 1 to clip them",
           reading.column.array.name, describe_port(inputs[input]), range.low, range.high, 100 * share);
    }
    warn_of_odd_data(warn,
                     "the quantized input {} holds {:.3g} to {:.3g}, and {:.0f}% of the first samples' "
                     "values lie outside that; @rescale brings them in",
                     describe_port(inputs[input]), range.low, range.high, 100 * share);
  }
}

}  // namespace circlet
