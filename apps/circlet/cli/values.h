// The values of flags, from text.
#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string_view>

#include "settings/settings.h"

namespace circlet::app {

// Its text says what was expected, "a number above 0". The parser adds the flag and what was found.
struct BadValue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

int parse_count(std::string_view text, int most = std::numeric_limits<int>::max());
std::uint64_t parse_seed(std::string_view text);

enum class Range { Any, Positive, NonNegative, BelowOne };

// Takes fractions too, "1/255". The result is finite as a float32, and a positive one does not round to 0.
double parse_real(std::string_view text, Range range);

// "512KiB" or "4.5MB", in bytes.
Index parse_size(std::string_view text);

// "X,X,...".
std::vector<double> parse_reals(std::string_view text, Range range);

ClassWeights parse_class_weights(std::string_view text);

// "flip,shift".
Augmentation parse_augmentation(std::string_view text);

// "SCALE[,OFFSET]".
Rescale parse_rescale(std::string_view text);

}  // namespace circlet::app
