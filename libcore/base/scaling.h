// Maps of the form x * scale + offset, as preprocessing is made of.
#pragma once

#include <vector>

namespace circlet {

struct Rescale {
  double scale = 1;
  double offset = 0;

  bool operator==(const Rescale&) const = default;
  double operator()(double x) const { return x * scale + offset; }
};

// One map for all channels, or one for each. None changes nothing.
using Scaling = std::vector<Rescale>;

inline Rescale of_channel(const Scaling& scaling, std::size_t channel) {
  return scaling.empty() ? Rescale{} : scaling[channel % scaling.size()];
}

inline Scaling one_after_another(const Scaling& first, const Scaling& second) {
  Scaling both(first.size() > second.size() ? first.size() : second.size());
  for (std::size_t channel = 0; channel < both.size(); ++channel) {
    const Rescale a = of_channel(first, channel), b = of_channel(second, channel);
    both[channel] = {a.scale * b.scale, b(a.offset)};
  }
  return both;
}

inline Scaling inverse_of(Scaling scaling) {
  for (Rescale& map : scaling) map = {1 / map.scale, -map.offset / map.scale};
  return scaling;
}

struct ValueRange {
  double low = 0, high = 0;

  bool operator==(const ValueRange&) const = default;
  double width() const { return high - low; }
  ValueRange after(Rescale map) const {
    return map.scale < 0 ? ValueRange{map(high), map(low)} : ValueRange{map(low), map(high)};
  }
};

}  // namespace circlet
