// Which samples are held out to validate on, for each kind of data.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "io/records.h"

namespace circlet {

class LogWindows;
class PictureObjects;
struct Target;

struct SamplesToSplit {
  Index size = 0;
  std::function<Index(Index sample)> number_in_files;
  // Each may be null.
  const Target* target = nullptr;
  const PictureObjects* objects = nullptr;
  const LogWindows* windows = nullptr;
};

// Some samples' numbers in the files, rising.
using SampleNumbers = Records<Index>;
SampleNumbers as_sample_numbers(Spool& numbers);

struct SplitNumbers {
  SampleNumbers kept, held_out;
};

// Holds out a seeded `fraction` of each class. The windows of a log stay together; of an only log, each class's last
// ones are held out, less those that overlap the others. Throws if a side would be empty.
SplitNumbers split_for_validation(const SamplesToSplit& samples, double fraction, std::uint64_t seed);

}  // namespace circlet
