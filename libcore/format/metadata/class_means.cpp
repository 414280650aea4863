#include "format/metadata/class_means.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "format/metadata/metadata.h"

namespace circlet {
namespace {

constexpr Index means_version = 1, means_header_words = 4, count_bytes = 4, half_bytes = 2;

std::optional<ClassMeans> parse_class_means(const Bytes& bytes) {
  const auto size = static_cast<Index>(bytes.size());
  if (size < means_header_words * count_bytes) return std::nullopt;
  std::array<std::int64_t, means_header_words> header{};
  decode(TensorType::UInt32, bytes.data(), std::span<std::int64_t>(header));
  const auto [version, classes, features, count] = header;
  const Index rows_start = (means_header_words + count) * count_bytes;
  if (version != means_version || features == 0 || features > size || count >= size / features ||
      size != rows_start + (count + 1) * features * half_bytes) {
    return std::nullopt;
  }
  bool is_sound = true;
  const auto row = [&](Index number) {
    std::vector<float> values(features);
    decode(TensorType::Float16, bytes.data() + rows_start + number * features * half_bytes, std::span(values));
    is_sound = is_sound && std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
    return values;
  };
  std::vector<std::int64_t> numbers(count);
  decode(TensorType::UInt32, bytes.data() + means_header_words * count_bytes, std::span(numbers));
  ClassMeans parsed{classes, row(0)};
  for (Index i = 0; i < count; ++i) {
    parsed.means[numbers[i]] = row(i + 1);
    is_sound = is_sound && numbers[i] < classes;
  }
  return is_sound ? std::optional(std::move(parsed)) : std::nullopt;
}

}  // namespace

ClassMeans stored_class_means(const Model& model, const Warn& warn) {
  const Metadata* entry = find_metadata(model, class_means_entry);
  if (entry == nullptr) return {};
  if (auto parsed = parse_class_means(model.buffers[entry->buffer].data)) return std::move(*parsed);
  warn({.code = Code::BadMetadata,
        .message = fmt::format("metadata '{}': it is ignored, since it is damaged", class_means_entry),
        .severity = Severity::Warning});
  return {};
}

void store_class_means(Model& model, const ClassMeans& means) {
  constexpr float largest_half = 65504;
  std::vector<std::int64_t> words{means_version, means.classes, std::ssize(means.spread), std::ssize(means.means)};
  std::vector<float> rows = means.spread;
  for (const auto& [number, mean] : means.means) {
    words.push_back(number);
    rows.insert(rows.end(), mean.begin(), mean.end());
  }
  if (means.means.empty() || !std::ranges::all_of(rows, [](float value) { return std::abs(value) <= largest_half; })) {
    return drop_metadata(model, class_means_entry);
  }
  std::vector<std::byte> bytes(words.size() * count_bytes + rows.size() * half_bytes);
  encode(TensorType::UInt32, words, bytes.data());
  encode(TensorType::Float16, rows, bytes.data() + words.size() * count_bytes);
  set_metadata(model, class_means_entry, Bytes(std::move(bytes)));
}

}  // namespace circlet
