// What sound files say of their own length. libsndfile reads whatever is left of one that was cut short.
#pragma once

#include <optional>

#include "io/byte_source.h"

namespace circlet {

struct StatedLength {
  std::optional<Index> blank_at;  // where a WAV that was written to a pipe has 0 for the size of its samples
  bool is_counted = false;        // an MP3 has a count of its frames, without which its length is a guess
};

// Throws Error at a WAV or Ogg file that ends early.
StatedLength check_stated_length(const ByteSource& file);

}  // namespace circlet
