// How far a trial of int8 operators has moved the outputs, as shares of their size.
#pragma once

#include <algorithm>

namespace circlet {

struct TrialError {
  double worst = 0;     // in any part of any output
  double harm = 0;      // likewise, less the noise that a small part shares with the rest of its output
  double relative = 0;  // of the worst output as a whole

  void include(const TrialError& other) {
    *this = {std::max(worst, other.worst), std::max(harm, other.harm), std::max(relative, other.relative)};
  }
};

}  // namespace circlet
