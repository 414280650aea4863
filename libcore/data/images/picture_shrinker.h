// Shrinks a picture while it is decoded.
#pragma once

#include <cstdint>
#include <vector>

#include "data/images/picture.h"

namespace circlet {

// Averages boxes of pixels while a file's rows arrive, so that a large picture is never held whole.
class PictureShrinker {
 public:
  // Sides longer than `least_side` end up between once and twice as long as that. Deep samples have 16 bits.
  PictureShrinker(Index width, Index height, Index channels, Index least_side, bool is_deep = false);

  // Takes the row's pixels at first_x, first_x + step, and so on, as an interlaced file has them. Any order will do.
  template <class Sample>
  void add_row(Index y, const Sample* pixels, Index first_x = 0, Index step = 1);
  Picture finish();

 private:
  template <class Sample>
  std::vector<Sample> means() const;

  bool is_deep_;
  Index full_height_;
  Picture shrunk_;
  std::vector<std::int32_t> box_of_column_;
  std::vector<std::uint32_t> sums_;  // laid out like shrunk_.pixels
};

}  // namespace circlet
