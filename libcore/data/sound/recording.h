// A sound file, read from its start to its end as one channel at a chosen rate, in constant memory.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/shape.h"

namespace circlet {

// Throws Error at a file that is unreadable, empty, cut short or not finite. The message leaves out the path.
class Recording {
 public:
  Recording(const std::string& path, int sample_rate);
  ~Recording();

  // The next samples, in -1..1. Gives their number, which is less than asked only at the end.
  Index read(std::span<float> out);

 private:
  struct Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace circlet
