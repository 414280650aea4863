#include "settings/values.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <vector>

#include "base/spelled_number.h"
#include "data/files/words.h"
#include "data/sound/front_end.h"
#include "settings/choices.h"

namespace circlet {
namespace {

struct AugmentationKind {
  std::string_view name;
  bool Augmentation::* is_on;
};

constexpr AugmentationKind augmentation_kinds[] = {{"flip", &Augmentation::flip},
                                                   {"shift", &Augmentation::shift},
                                                   {"noise", &Augmentation::noise},
                                                   {"gain", &Augmentation::gain}};

template <class T>
std::optional<T> to_number(std::string_view text) {
  std::string_view digits = trimmed(text);
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  return spelled_number<T>(digits);
}

std::optional<double> to_real(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto numerator = to_number<double>(text.substr(0, slash));
  const auto denominator = slash == std::string_view::npos ? 1.0 : to_number<double>(text.substr(slash + 1));
  if (!numerator || !denominator || *denominator == 0 || !std::isfinite(*denominator)) return std::nullopt;
  const double value = *numerator / *denominator;
  return std::abs(value) <= std::numeric_limits<float>::max() ? std::optional(value) : std::nullopt;
}

int parse_between(std::string_view text, int least, int most) {
  const auto value = to_number<int>(text);
  if (value && *value >= least && *value <= most) return *value;
  throw BadValue(fmt::format("a whole number from {} to {}", least, most));
}

}  // namespace

int parse_count(std::string_view text, int most) { return parse_between(text, 1, most); }

int parse_count_or_zero(std::string_view text) { return parse_between(text, 0, std::numeric_limits<int>::max()); }

Index parse_label(std::string_view text) {
  // Labels are compared as floats.
  constexpr Index most = Index{1} << 24;
  if (const auto value = to_number<Index>(text); value && *value > -most && *value < most) return *value;
  throw BadValue(fmt::format("a whole number below {}", most));
}

std::uint64_t parse_seed(std::string_view text) {
  if (const auto value = to_number<std::uint64_t>(text)) return *value;
  throw BadValue("a whole number from 0 to 2^64 - 1");
}

double parse_real(std::string_view text, RealRange range) {
  if (range == RealRange::Any && !to_real(text)) throw BadValue("a number that a float32 can hold");
  const double value = to_real(text).value_or(-1);
  if (range == RealRange::Positive && value < std::numeric_limits<float>::min()) {
    throw BadValue("a number above 0 that a float32 can hold");
  }
  if (range == RealRange::NonNegative && value < 0) throw BadValue("a number of 0 or more that a float32 can hold");
  if (range == RealRange::BelowOne && (value < 0 || value >= 1)) throw BadValue("a number of at least 0 and below 1");
  if (range == RealRange::UpToOne && (value < 0 || value > 1)) throw BadValue("a number from 0 to 1");
  return value;
}

std::vector<double> parse_reals(std::string_view text, RealRange range) {
  std::vector<double> values;
  for (const std::string& item : split_at_commas(text)) values.push_back(parse_real(item, range));
  return values;
}

ClassWeights parse_class_weights(std::string_view text) {
  if (text == "balanced") return {.balanced = true};
  ClassWeights weights;
  try {
    weights.given = parse_reals(text, RealRange::NonNegative);
  } catch (const BadValue&) {
    throw BadValue("balanced, or a weight of 0 or more for each class, such as 1,2.5,1");
  }
  if (std::ranges::max(weights.given) == 0) throw BadValue("a weight above 0 for some class");
  return weights;
}

// A tensor's name may hold both '=' and ':'.
void add_loss(RunSettings& settings, std::string_view text) {
  const std::size_t equals = text.rfind('=');
  if (equals == 0) throw BadValue("an output's name ahead of =");
  const std::string_view choice = text.substr(equals + 1);
  const std::size_t colon = choice.find(':');
  const kernels::Loss kind =
      loss_choices()[parse_choice(std::string(choice.substr(0, colon)), words_of(loss_choices()))].second;
  const double weight = colon == std::string_view::npos ? 1 : to_real(choice.substr(colon + 1)).value_or(-1);
  if (weight < 0) throw BadValue("a weight of 0 or more after the colon, as in mse:0.5");
  if (equals == std::string_view::npos) {
    settings.loss = kind;
    settings.loss_weight = weight;
    return;
  }
  const std::string_view name = text.substr(0, equals);
  std::erase_if(settings.losses, [&](const OutputLoss& earlier) { return earlier.output == name; });
  settings.losses.push_back({std::string(name), kind, weight});
}

std::vector<std::string> loss_texts(const RunSettings& settings) {
  const auto text_of = [](kernels::Loss kind, double weight) {
    return word_for(loss_choices(), kind) + (weight == 1 ? "" : fmt::format(":{}", weight));
  };
  std::vector<std::string> texts;
  if (settings.loss) texts.push_back(text_of(*settings.loss, settings.loss_weight));
  for (const auto& [output, kind, weight] : settings.losses) texts.push_back(output + "=" + text_of(kind, weight));
  return texts;
}

Augmentation parse_augmentation(std::string_view text) {
  Augmentation kinds;
  for (const std::string& item : split_at_commas(text)) {
    const auto* const kind = std::ranges::find(augmentation_kinds, item, &AugmentationKind::name);
    if (kind == std::end(augmentation_kinds)) throw BadValue("flip, shift, noise or gain, or several with commas");
    kinds.*kind->is_on = true;
  }
  return kinds;
}

std::string parse_features(std::string_view text) try {
  check_features(text);
  return std::string(text);
} catch (const std::invalid_argument& expected) {
  throw BadValue(expected.what());
}

LogWindow parse_window(std::string_view text) try {
  const std::size_t comma = text.find(',');
  const Index rows = parse_count(text.substr(0, comma));
  return {rows, comma == std::string_view::npos ? rows : parse_count(text.substr(comma + 1))};
} catch (const BadValue&) {
  throw BadValue("a number of rows, or that and a hop, such as 128,64");
}

LowRank parse_low_rank(std::string_view text) try {
  const std::size_t comma = text.find(',');
  const Index rank = parse_count(text.substr(0, comma));
  if (comma == std::string_view::npos) return {rank, 2 * static_cast<double>(rank)};
  return {rank, parse_real(text.substr(comma + 1), RealRange::Positive)};
} catch (const BadValue&) {
  throw BadValue("a rank, or that and an alpha above 0, such as 8,16");
}

Index parse_size(std::string_view text) {
  constexpr std::pair<std::string_view, double> units[] = {
      {"", 1}, {"b", 1}, {"kib", 1 << 10}, {"mib", 1 << 20}, {"gib", 1 << 30}, {"kb", 1e3}, {"mb", 1e6}, {"gb", 1e9}};
  double number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
  std::string unit = folded_case(text.substr(rest - text.data()));
  std::erase(unit, ' ');
  for (const auto& [name, factor] : units) {
    const double bytes = number * factor;
    if (error == std::errc{} && unit == name && bytes >= 1 && bytes < 0x1p62) return static_cast<Index>(bytes);
  }
  throw BadValue("a size such as 4.5MiB, in B, KiB, MiB, GiB, KB, MB or GB");
}

Rescale parse_rescale(std::string_view text) {
  const std::size_t comma = text.find(',');
  const auto scale = to_real(text.substr(0, comma));
  const auto offset = comma == std::string_view::npos ? 0.0 : to_real(text.substr(comma + 1));
  if (!scale || !offset || *scale == 0) {
    throw BadValue("SCALE[,OFFSET] with a scale other than 0, such as 1/255 or 1/127.5,-1");
  }
  return {*scale, *offset};
}

std::optional<double> parse_share(std::string_view text) {
  const double fraction = parse_real(text, RealRange::BelowOne);
  return fraction > 0 ? std::optional(fraction) : std::nullopt;
}

std::size_t parse_choice(std::string text, const std::vector<std::string>& words) {
  text = folded_case(text);
  const auto word = std::ranges::find(words, text);
  if (word == words.end()) throw BadValue(either(words));
  return word - words.begin();
}

std::string either(const std::vector<std::string>& words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i)
    text.append(i == 0 ? "" : i + 1 < words.size() ? ", " : " or ").append(words[i]);
  return text;
}

void check_input_shape(std::string_view text) {
  if (!parse_shape(text.substr(text.rfind('=') + 1))) throw BadValue("sizes of 1 or more, such as 1,224,224,3");
}

std::vector<std::string> texts_of(const std::vector<double>& list) {
  if (list.empty()) return {};
  return {fmt::to_string(fmt::join(list, ","))};
}

std::vector<std::string> texts_of(const ClassWeights& weights) {
  if (weights.balanced) return {"balanced"};
  return texts_of(weights.given);
}

std::vector<std::string> texts_of(const Augmentation& kinds) {
  if (!kinds.any()) return {};
  std::vector<std::string_view> names;
  for (const auto& [name, is_on] : augmentation_kinds) {
    if (kinds.*is_on) names.push_back(name);
  }
  return {fmt::to_string(fmt::join(names, ","))};
}

std::vector<std::string> texts_of(const LogWindow& window) {
  return window.hop == window.rows ? texts_of(window.rows) : std::vector{fmt::format("{},{}", window.rows, window.hop)};
}

std::vector<std::string> texts_of(const LowRank& lora) {
  if (lora.alpha == 2 * static_cast<double>(lora.rank)) return texts_of(lora.rank);
  return {fmt::format("{},{}", lora.rank, lora.alpha)};
}

// As it is usually written: 1/255, and not 0.00392156862745098,0.
std::vector<std::string> texts_of(const Rescale& rescale) {
  const std::string decimal = fmt::format("{}", rescale.scale);
  const double divisor = static_cast<float>(1 / rescale.scale);
  const std::string fraction = fmt::format("1/{}", divisor);
  const bool is_fraction = 1 / divisor == rescale.scale && fraction.size() < decimal.size();
  return {(is_fraction ? fraction : decimal) + (rescale.offset == 0 ? "" : fmt::format(",{}", rescale.offset))};
}

}  // namespace circlet
