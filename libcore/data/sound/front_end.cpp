#include "data/sound/front_end.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "data/sound/spectral_front_end.h"

namespace circlet {
namespace {

class WaveformFrontEnd final : public FrontEnd {
 public:
  Index window() const override { return 1; }
  Index hop() const override { return 1; }
  Index width() const override { return 1; }
  std::optional<std::string> features() const override { return std::nullopt; }

  void compute(std::span<const float> samples, std::span<float> frames) override {
    std::copy_n(samples.data(), frames.size(), frames.data());
  }
};

}  // namespace

void check_features(std::string_view text) { parse_feature_spec(text); }

std::unique_ptr<FrontEnd> make_front_end(const std::optional<std::string>& features, int sample_rate) {
  if (sample_rate > highest_sample_rate) {
    fail(Code::BadMetadata, "the model's sample rate is damaged: expected at most {} Hz, found {}; give @sample_rate",
         highest_sample_rate, sample_rate);
  }
  if (!features) return std::make_unique<WaveformFrontEnd>();
  const FrameLayout layout = frame_layout(*features, sample_rate);
  return layout.is_integer() ? make_micro_front_end(layout) : make_float_front_end(layout);
}

}  // namespace circlet
