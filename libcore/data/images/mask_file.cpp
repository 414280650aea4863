#include "data/images/mask_file.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "data/images/image_file.h"

namespace circlet {
namespace {

constexpr int deep_white = 65535;

// Leaves the first channel, which the other colours have to equal.
void keep_one_channel(Picture& picture) {
  auto& samples = std::get<std::vector<std::uint16_t>>(picture.pixels);
  const Index channels = picture.channels, count = picture.width * picture.height;
  const std::uint16_t first_grey = samples[0], first_alpha = samples[channels - 1];
  bool grey_varies = false, alpha_varies = false;
  for (Index i = 0; channels > 1 && i < count; ++i) {
    const std::uint16_t* pixel = &samples[i * channels];
    if (channels >= 3 && (pixel[0] != pixel[1] || pixel[0] != pixel[2])) {
      fail(Code::BadData,
           "expected class numbers, found the colour ({}, {}, {}) at x {}, y {}; export the mask as an indexed or grey "
           "PNG whose pixels are the classes' numbers",
           pixel[0], pixel[1], pixel[2], i % picture.width, i / picture.width);
    }
    grey_varies = grey_varies || pixel[0] != first_grey;
    alpha_varies = alpha_varies || (channels % 2 == 0 && pixel[channels - 1] != first_alpha);
    samples[i] = pixel[0];
  }
  if (alpha_varies && !grey_varies) {
    fail(Code::BadData, "expected class numbers, found a shape drawn in transparency; save that channel as a grey PNG");
  }
  samples.resize(count);
  picture.channels = 1;
}

}  // namespace

MaskFile::MaskFile(const std::string& path) {
  ImageFile file(path);
  picture_ = file.decode_numbers();
  size_ = file.size();
  orientation_ = file.orientation();
  keep_one_channel(picture_);
  if (file.is_deep()) {
    std::ranges::replace(std::get<std::vector<std::uint16_t>>(picture_.pixels), deep_white, white_in_mask);
  }
}

std::vector<int> MaskFile::numbers() const {
  std::vector<std::uint8_t> occurs(std::ranges::max(pixels()) + 1);
  for (const std::uint16_t number : pixels()) occurs[number] = 1;
  std::vector<int> found;
  for (int number = 0; number < std::ssize(occurs); ++number) {
    if (occurs[number] != 0) found.push_back(number);
  }
  return found;
}

std::vector<std::uint16_t> MaskFile::resized(const ImageLayout& layout) const {
  const auto nearest = [](Index place, Index places, Index side) { return (2 * place + 1) * side / (2 * places); };
  const std::vector<std::uint16_t>& all = pixels();
  std::vector<std::uint16_t> result(layout.height * layout.width);
  for (Index y = 0; y < layout.height; ++y) {
    const Index row = nearest(y, layout.height, size_.height);
    for (Index x = 0; x < layout.width; ++x) {
      result[y * layout.width + x] =
          all[start_of_upright_pixel(picture_, orientation_, row, nearest(x, layout.width, size_.width))];
    }
  }
  return result;
}

}  // namespace circlet
