// A set of operand positions, small enough to be a constant in a declaration.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

namespace circlet {

// Some of a node's or an operator's inputs, by position.
class InputSet {
 public:
  constexpr InputSet() = default;
  constexpr InputSet(std::initializer_list<int> positions) {
    for (const int position : positions) bits_ |= std::uint64_t{1} << position;
  }
  static constexpr InputSet all() {
    InputSet set;
    set.bits_ = ~std::uint64_t{0};
    return set;
  }
  constexpr bool contains(std::size_t position) const {
    return (bits_ >> std::min<std::size_t>(position, 63) & 1) != 0;
  }
  constexpr bool empty() const { return bits_ == 0; }

 private:
  std::uint64_t bits_ = 0;
};

}  // namespace circlet
