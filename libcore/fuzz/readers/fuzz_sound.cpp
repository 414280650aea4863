// An input is a recording of any format.
#include <vector>

#include "data/sound/recording.h"
#include "harness.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  constexpr int most_blocks = 64;  // more only take longer
  Recording recording(as_file(input), 16000);
  std::vector<float> samples(1 + input.size() % 4096);
  for (int block = 0; block < most_blocks; ++block) {
    if (recording.read(samples) == 0) break;
  }
}

}  // namespace circlet::fuzz
