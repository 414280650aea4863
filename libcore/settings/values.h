// The values of settings, from text and as text.
#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string_view>

#include "settings/settings.h"

namespace circlet {

// Its text says what was expected, "a number above 0". Whoever sets a value adds the setting and what was found.
struct BadValue : std::runtime_error {
  using std::runtime_error::runtime_error;
};

int parse_count(std::string_view text, int most = std::numeric_limits<int>::max());
int parse_count_or_zero(std::string_view text);
Index parse_label(std::string_view text);
std::uint64_t parse_seed(std::string_view text);

enum class RealRange { Any, Positive, NonNegative, BelowOne, UpToOne };

// Takes fractions too, "1/255". The result is finite as a float32, and a positive one does not round to 0.
double parse_real(std::string_view text, RealRange range);

// "512KiB" or "4.5MB", in bytes.
Index parse_size(std::string_view text);

// "X,X,...".
std::vector<double> parse_reals(std::string_view text, RealRange range);

ClassWeights parse_class_weights(std::string_view text);

// "[NAME=]LOSS[:WEIGHT]". It replaces an earlier one of the same name, or without one.
void add_loss(RunSettings& settings, std::string_view text);
std::vector<std::string> loss_texts(const RunSettings& settings);

// Some of "flip,shift,noise,gain".
Augmentation parse_augmentation(std::string_view text);

// "NAME[,KEY=VALUE...]", as it is.
std::string parse_features(std::string_view text);

// "ROWS[,HOP]".
LogWindow parse_window(std::string_view text);

// "RANK[,ALPHA]".
LowRank parse_low_rank(std::string_view text);

// "SCALE[,OFFSET]".
Rescale parse_rescale(std::string_view text);

// A fraction below 1, or nothing for 0.
std::optional<double> parse_share(std::string_view text);

// The position of the word, which may come in any case.
std::size_t parse_choice(std::string text, const std::vector<std::string>& words);
// "a, b or c".
std::string either(const std::vector<std::string>& words);

// "[NAME=]D,D,...".
void check_input_shape(std::string_view text);

// The text that parses to exactly this value, or none for one that is absent or empty.
std::vector<std::string> texts_of(const std::vector<double>& list);
std::vector<std::string> texts_of(const ClassWeights& weights);
std::vector<std::string> texts_of(const Augmentation& kinds);
std::vector<std::string> texts_of(const Rescale& rescale);
std::vector<std::string> texts_of(const LogWindow& window);
std::vector<std::string> texts_of(const LowRank& lora);
template <class T>
std::vector<std::string> texts_of(const T& value) {
  return {fmt::format("{}", value)};
}
template <class T>
std::vector<std::string> texts_of(const std::optional<T>& value) {
  return value ? texts_of(*value) : std::vector<std::string>{};
}

}  // namespace circlet
