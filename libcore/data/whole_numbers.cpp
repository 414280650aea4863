#include "data/whole_numbers.h"

#include <cmath>

namespace circlet {
namespace {

template <class T>
std::optional<NumberCounts> count_numbers_as(const Array& array, Index most) {
  NumberCounts counts;
  bool is_countable = true;
  in_pieces<T>(element_count(array.shape), [&](Index start, std::span<T> values) {
    if (is_countable) array.read(start, values);
    for (auto run = values.begin(); is_countable && run != values.end();) {
      const T value = *run;
      const auto end = std::find_if(run + 1, values.end(), [&](T next) { return next != value; });
      if constexpr (std::is_floating_point_v<T>) is_countable = value == std::trunc(value) && std::abs(value) <= 0x1p53;
      if (is_countable) counts[static_cast<std::int64_t>(value)] += end - run;
      is_countable = is_countable && std::ssize(counts) <= most;
      run = end;
    }
  });
  return is_countable && !counts.empty() ? std::optional(std::move(counts)) : std::nullopt;
}

}  // namespace

std::optional<NumberCounts> count_whole_numbers(const Array& array, Index most) {
  return is_float(array.type) ? count_numbers_as<double>(array, most) : count_numbers_as<std::int64_t>(array, most);
}

bool drop_ignored(NumberCounts& labels, const IgnoredLabels& ignored) {
  return std::erase_if(labels, [&](const auto& label) { return ignored.contain(label.first); }) > 0;
}

bool are_black_and_white(const NumberCounts& numbers) {
  return numbers.contains(255) && numbers.size() == 1 + numbers.count(0);
}

}  // namespace circlet
