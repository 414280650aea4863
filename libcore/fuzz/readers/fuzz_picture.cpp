// An input is a picture of any format.
#include "data/images/image_file.h"
#include "harness.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  constexpr Index most_pixels = 1 << 20;  // more only take longer
  ImageFile file(as_file(input));
  if (file.size().elements() > most_pixels) return;
  const Index choice = std::ssize(input);
  const ImageLayout layout{.height = 5, .width = 7, .channels = 1 + choice % 4, .channels_first = choice % 3 == 0};
  std::vector<float> pixels(layout.elements());
  file.decode(layout, pixels);
}

}  // namespace circlet::fuzz
