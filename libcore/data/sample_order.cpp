#include "data/sample_order.h"

#include <algorithm>
#include <bit>

#include "data/files/mix.h"

namespace circlet {
namespace {

// A Feistel network: a keyed permutation of the numbers of 2 * half_bits bits.
std::uint64_t permute(std::uint64_t value, int half_bits, std::uint64_t key) {
  constexpr int rounds = 6;
  const std::uint64_t mask = (std::uint64_t{1} << half_bits) - 1;
  std::uint64_t left = value >> half_bits, right = value & mask;
  for (int round = 0; round < rounds; ++round) {
    key += golden_ratio;
    left ^= mix_bits(key ^ right) & mask;
    std::swap(left, right);
  }
  return left << half_bits | right;
}

}  // namespace

SampleOrder SampleOrder::in_file_order(Index samples) {
  SampleOrder order;
  order.samples_ = samples;
  return order;
}

SampleOrder SampleOrder::shuffled(Index samples, std::uint64_t seed, Index epoch) {
  SampleOrder order = in_file_order(samples);
  order.shuffled_ = true;
  order.key_ = mix_bits(mix_bits(seed + golden_ratio) + epoch);
  return order;
}

Index SampleOrder::operator[](Index position) const {
  if (!shuffled_) return position;
  // Halves of fewer than 3 bits shuffle unevenly.
  const int half_bits = std::max<int>(3, (std::bit_width<std::uint64_t>(samples_ - 1) + 1) / 2);
  // Following the permutation's cycle until it is back in range leaves a permutation of the range.
  do {
    position = permute(position, half_bits, key_);
  } while (position >= samples_);
  return position;
}

}  // namespace circlet
