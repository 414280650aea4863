// One input's or target's values, for every sample.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "data/files/array.h"

namespace circlet {

// The whole numbers from `low` to `high`, both included.
struct WholeRange {
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::string what;  // "a class label"
};

// The labels that do not count: the negative ones, and one that the user names.
struct IgnoredLabels {
  std::optional<Index> given;

  template <class T>
  bool contain(T label) const {
    return label < 0 || (given && label == static_cast<T>(*given));
  }
};

// An array cut into samples. Errors name the file and the sample.
struct Column {
  Array array;
  Index samples = 0;
  Index sample_elements = 0;
  std::optional<WholeRange> range;       // without one, any finite value will do
  std::optional<IgnoredLabels> ignored;  // if the array has any

  // Reads from the array's element `first` on, and throws at a value outside the range. An ignored label gives -1.
  void read_whole(Index first, std::span<std::int64_t> out) const;
  // Throws at the first value that is outside the range, or not finite.
  void check_values() const;
  bool is_slow() const { return array.bytes && array.bytes->is_slow(); }
  void read_ahead(Index sample) const;
  // Continues a CRC-32 over the stored bytes of `count` samples.
  std::uint32_t checksum(std::uint32_t so_far, Index first, Index count) const;
};

}  // namespace circlet
