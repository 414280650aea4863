#include "data/saturation.h"

#include "data/port_files.h"

namespace circlet {

void warn_if_inputs_saturate(const Dataset& data, std::span<const Port> inputs, const Warn& warn) {
  constexpr Index most_samples = 16;
  constexpr double tolerated_share = 0.1;
  for (int input = 0; input < std::ssize(inputs); ++input) {
    const std::optional<Grid>& grid = inputs[input].grid;
    if (!grid) continue;
    const kernels::Extremes range = grid->span();
    const auto saturates = [&](float x) { return x < range.low - grid->scale || x > range.high + grid->scale; };
    std::vector<float> values(element_count(inputs[input].shape) / data.samples_per_run());
    const Index samples = std::min(most_samples, data.size());
    Index outside = 0;
    for (Index sample = 0; sample < samples; ++sample) {
      data.read_input(input, sample, values);
      outside += std::ranges::count_if(values, saturates);
    }
    const double share = static_cast<double>(outside) / static_cast<double>(samples * std::ssize(values));
    if (outside == 0 || share <= tolerated_share) continue;
    warn({.code = Code::OddData,
          .message = fmt::format("the quantized input {} holds {:.3g} to {:.3g}, and {:.0f}% of the first samples' "
                                 "values lie outside that; --rescale brings them in",
                                 describe_port(inputs[input]), range.low, range.high, 100 * share),
          .severity = Severity::Warning});
  }
}

}  // namespace circlet
