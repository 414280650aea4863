#include "data/sound/feature_spec.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <stdexcept>

#include "base/diagnostic.h"
#include "base/spelled_number.h"
#include "data/files/words.h"

namespace circlet {
namespace {

constexpr int fixed_features_rate = 16000;
constexpr double default_high_hz = 7500;
constexpr Index most_mels = 1024;
constexpr double longest_frame_ms = 10'000;
constexpr double highest_band_hz = 384'000;
constexpr Index shortest_window = 4, longest_window = Index{1} << 18;  // in samples

struct NamedFeatures {
  std::string_view name;
  FeatureSpec spec;
};

constexpr NamedFeatures named_features[] = {
    {"micro-speech", {FeatureKind::MicroSpeech, 30, 20, 40, 125, 7500, 0}},
    {"micro-wake-word", {FeatureKind::MicroWakeWord, 30, 10, 40, 125, 7500, 0}},
    {"mlperf-kws", {FeatureKind::MlperfKws, 30, 20, 40, 20, 4000, 10}},
    {"log-mel", {FeatureKind::LogMel, 25, 10, 40, 125, std::nullopt, 0}},
    {"mfcc", {FeatureKind::Mfcc, 25, 10, 40, 125, std::nullopt, 13}},
};

bool takes_keys(FeatureKind kind) { return kind == FeatureKind::LogMel || kind == FeatureKind::Mfcc; }

template <class... Args>
[[noreturn]] void expected_features(fmt::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(fmt::format(format, std::forward<Args>(args)...));
}

// The text up to the next `separator`, without blanks around it. `rest` becomes what follows that.
std::string_view take_until(char separator, std::string_view& rest) {
  const std::string_view item = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(item.size() + 1, rest.size()));
  return trimmed(item);
}

double key_milliseconds(std::string_view key, double number) {
  if (number > 0 && number <= longest_frame_ms) return number;
  expected_features("{}=MS, in milliseconds above 0 and up to {}", key, longest_frame_ms);
}

double key_hertz(std::string_view key, double number) {
  if (number >= 0 && number <= highest_band_hz) return number;
  expected_features("{}=HZ, from 0 to {}", key, highest_band_hz);
}

Index key_count(std::string_view key, double number) {
  if (number >= 1 && number <= most_mels && number == std::trunc(number)) return static_cast<Index>(number);
  expected_features("{}=N, a whole number from 1 to {}", key, most_mels);
}

void set_feature_key(FeatureSpec& spec, std::string_view key, double number) {
  const bool is_mfcc = spec.kind == FeatureKind::Mfcc;
  if (key == "window") {
    spec.window_ms = key_milliseconds(key, number);
  } else if (key == "hop") {
    spec.hop_ms = key_milliseconds(key, number);
  } else if (key == "mels") {
    spec.mels = key_count(key, number);
  } else if (key == "low") {
    spec.low_hz = key_hertz(key, number);
  } else if (key == "high") {
    spec.high_hz = key_hertz(key, number);
  } else if (key == "coefficients" && is_mfcc) {
    spec.coefficients = key_count(key, number);
  } else {
    expected_features("KEY=VALUE with the key window, hop, mels, low{}",
                      is_mfcc ? ", high or coefficients" : " or high (mfcc also has coefficients)");
  }
}

// The nearest count. Half a sample is dropped, as by those who truncate: 10 ms at 22050 Hz are 220.
Index samples_in(double milliseconds, int sample_rate) {
  return static_cast<Index>(std::ceil(milliseconds * sample_rate / 1000 - 0.5));
}

std::string spelled_out(const FeatureSpec& spec, double high_hz) {
  const auto is_its = [&](const NamedFeatures& named) { return named.spec.kind == spec.kind; };
  std::string text(std::ranges::find_if(named_features, is_its)->name);
  if (!takes_keys(spec.kind)) return text;
  text += fmt::format(",window={},hop={},mels={},low={},high={}", spec.window_ms, spec.hop_ms, spec.mels, spec.low_hz,
                      high_hz);
  if (spec.coefficients > 0) text += fmt::format(",coefficients={}", spec.coefficients);
  return text;
}

// A flag's text has been checked by now, so a bad one is a model's.
FeatureSpec parse_stored_features(std::string_view text) try {
  return parse_feature_spec(text);
} catch (const std::invalid_argument& expected) {
  fail(Code::BadMetadata, "the model's front end is damaged: expected {}, found '{}'; give @features", expected.what(),
       text.substr(0, 200));
}

}  // namespace

FeatureSpec parse_feature_spec(std::string_view text) {
  const std::string_view name = take_until(',', text);
  const auto* const named = std::ranges::find(named_features, name, &NamedFeatures::name);
  if (named == std::end(named_features)) {
    expected_features("micro-speech, micro-wake-word, mlperf-kws, log-mel[,KEY=VALUE...] or mfcc[,KEY=VALUE...]");
  }
  FeatureSpec spec = named->spec;
  if (!text.empty() && !takes_keys(spec.kind)) {
    expected_features("{} alone, since its settings are fixed (log-mel and mfcc take keys)", name);
  }
  std::set<std::string_view> given;
  while (!text.empty()) {
    std::string_view pair = take_until(',', text);
    const std::string_view key = take_until('=', pair);
    set_feature_key(spec, key, spelled_number<double>(trimmed(pair)).value_or(std::nan("")));  // NaN is in no range
    if (!given.insert(key).second) expected_features("the key {} only once", key);
  }
  if (spec.high_hz && spec.low_hz >= *spec.high_hz) expected_features("high above low, which is {} Hz", spec.low_hz);
  if (spec.coefficients > spec.mels && given.contains("coefficients")) {
    expected_features("no more coefficients than mels, which are {}", spec.mels);
  }
  spec.coefficients = std::min(spec.coefficients, spec.mels);
  return spec;
}

FrameLayout frame_layout(std::string_view features, int sample_rate) {
  const FeatureSpec spec = parse_stored_features(features);
  const auto refuse = [&](const std::string& expected) {
    fail(Code::BadData, "@features '{}' does not suit a @sample_rate of {} Hz: expected {}", features, sample_rate,
         expected);
  };
  if (!takes_keys(spec.kind) && sample_rate != fixed_features_rate) {
    refuse(fmt::format("{} Hz, to which clips of any rate are resampled", fixed_features_rate));
  }
  const double half_rate = sample_rate / 2.0, high_hz = spec.high_hz.value_or(std::min(default_high_hz, half_rate));
  if (high_hz > half_rate) refuse(fmt::format("high to be at most half the rate, {} Hz, found {}", half_rate, high_hz));
  if (spec.low_hz >= high_hz) refuse(fmt::format("low to be below high, {} Hz, found {}", high_hz, spec.low_hz));
  const Index window = samples_in(spec.window_ms, sample_rate), hop = samples_in(spec.hop_ms, sample_rate);
  if (window < shortest_window || window > longest_window) {
    refuse(fmt::format("a window of {} to {} samples, found {} in {} ms", shortest_window, longest_window, window,
                       spec.window_ms));
  }
  if (hop < 1) refuse(fmt::format("a hop of at least one sample, found {} ms", spec.hop_ms));
  return {.kind = spec.kind,
          .text = spelled_out(spec, high_hz),
          .sample_rate = sample_rate,
          .window = window,
          .hop = hop,
          .fft_size = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(window))),
          .mels = spec.mels,
          .coefficients = spec.coefficients,
          .low_hz = spec.low_hz,
          .high_hz = high_hz};
}

}  // namespace circlet
