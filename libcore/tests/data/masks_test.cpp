#include "data_files.h"
#include "test_images.h"

namespace circlet::data_test {
namespace {

using MaskBytes = std::vector<std::uint8_t>;

const Ports grey_2_by_2{port({1, 2, 2, 1})};

// Each mask is for a picture of 2 by 2 pixels.
void put_masks(const Files& files, const std::vector<std::string>& masks, const std::string& part = "") {
  for (std::size_t i = 0; i < masks.size(); ++i) {
    files.put(part + "images/p" + std::to_string(i) + ".jpg", jpeg_file(filled_image(2, 2, {9})));
    files.put(part + "masks/p" + std::to_string(i) + ".png", masks[i]);
  }
}

std::string mask_of(const MaskBytes& bytes, int channels = 1, const PngOptions& options = {}) {
  return png_file({2, 2, channels, bytes}, options);
}

// -1 where no class is wanted.
std::vector<Index> labels_in_mask(const Dataset& data, Index sample, Index places, Index channels,
                                  const EpochAugmentation& augmentation = {}) {
  Floats targets(places * channels);
  data.read_target(0, sample, targets, augmentation);
  std::vector<Index> labels;
  for (auto row = targets.begin(); row != targets.end(); row += channels) {
    const auto one = std::find(row, row + channels, 1.0F);
    labels.push_back(channels == 1 && *row == 0 ? 0 : one == row + channels ? -1 : channels == 1 ? 1 : one - row);
  }
  return labels;
}

TEST_CASE("Masks give the same labels however the PNG stores them") {
  const Files files;
  const MaskBytes colours{0, 0, 0, 200, 0, 0, 0, 200, 0};
  put_masks(files,
            {mask_of({0, 1, 2, 1}), mask_of({0, 1, 2, 1}, 1, {.bits = 2}),
             mask_of({0, 1, 2, 1}, 1, {.bits = 4, .interlaced = true, .palette = colours}),
             mask_of({0, 0, 0, 1, 0, 2, 0, 1}, 1, {.bits = 16}), mask_of({0, 0, 0, 1, 1, 1, 2, 2, 2, 1, 1, 1}, 3),
             mask_of({0, 255, 1, 255, 2, 255, 1, 255}, 2), mask_of({1, 2, 1, 0}, 1, {.orientation = 3})});
  const Dataset data({.path = files.folder()}, grey_2_by_2, Ports{port({1, 2, 2, 3})});
  REQUIRE(data.size() == 7);
  CHECK(data.labelling() == Labelling::Masks);
  for (Index sample = 0; sample < data.size(); ++sample) {
    CAPTURE(sample);
    CHECK(labels_in_mask(data, sample, 4, 3) == std::vector<Index>{0, 1, 2, 1});
  }
  CHECK(find_classes({.path = files.folder()}).count == 3);
}

TEST_CASE("Masks ignore white, unless all are black and white") {
  const Files files;
  const auto first_labels = [&](Index channels, std::optional<Index> ignored = {}) {
    const Dataset data({.path = files.folder(), .ignore_label = ignored}, grey_2_by_2,
                       Ports{port({1, 2, 2, channels})});
    return labels_in_mask(data, 0, 4, channels);
  };
  put_masks(files, {mask_of({0, 255, 255, 0})});
  CHECK(first_labels(1) == std::vector<Index>{0, 1, 1, 0});
  CHECK(first_labels(2) == std::vector<Index>{0, 1, 1, 0});
  CHECK(first_labels(3) == std::vector<Index>{0, -1, -1, 0});
  CHECK(first_labels(2, 255) == std::vector<Index>{0, -1, -1, 0});
  CHECK(find_classes({.path = files.folder()}).count == 2);

  put_masks(files, {mask_of({0, 255, 255, 0}), mask_of({1, 1, 0, 0})});
  CHECK(first_labels(1) == std::vector<Index>{0, -1, -1, 0});
  CHECK(first_labels(2) == std::vector<Index>{0, -1, -1, 0});
  check_refused([&] { first_labels(2, 7); }, "p0.png: expected class numbers from 0 to 1, or 7");
}

TEST_CASE("Masks that are bad are all named in one run") {
  const Files files;
  const std::string good = mask_of({0, 1, 1, 0});
  put_masks(files, {good, mask_of({0, 9, 0, 0}), png_file(filled_image(3, 2, {0})),
                    png_file(filled_image(2, 2, {9, 0, 0})), jpeg_file(filled_image(2, 2, {0})), good});
  files.put("images/p5.jpg", "no picture");
  files.put("images/alone.png", good);
  files.put("masks/orphan.png", good);
  const std::string message =
      refusal_of([&] { const Dataset data({.path = files.folder()}, grey_2_by_2, Ports{port({1, 2, 2, 3})}); });
  for (const char* words :
       {"7 files", "p1.png: expected class numbers from 0 to 2", "p2.png: expected 2 by 2 pixels",
        "p3.png: expected class numbers, found the colour (9, 0, 0)", "p4.png: expected a PNG",
        "p5.jpg: expected a JPEG", "alone.png: expected its mask", "orphan.png: expected a picture"}) {
    check_holds(message, words);
  }
}

TEST_CASE("Masks of a split folder follow the purpose, and take given names") {
  const Files files;
  put_masks(files, {mask_of({0, 0, 1, 1}), mask_of({0, 0, 1, 1})}, "train/");
  put_masks(files, {mask_of({1, 0, 255, 0})}, "val/");
  const Ports output{port({1, 2, 2, 3})};
  CHECK(Dataset({.path = files.folder()}, grey_2_by_2, output).size() == 2);
  const Dataset data({.path = files.folder(), .class_names = "sky,car"}, grey_2_by_2, output,
                     {.stored = {{"sky", "road", "car"}}, .purpose = DataPurpose::Validation});
  CHECK(labels_in_mask(data, 0, 4, 3) == std::vector<Index>{2, 0, -1, 0});
}

TEST_CASE("Masks move with their picture, also for a smaller output") {
  constexpr int side = 32, small = 8;
  TestImage square = filled_image(side, side, {0});
  for (Index y = 8; y < 20; ++y) std::fill_n(&square.bytes[y * side + 4], 12, 1);
  const Files files;
  files.put("images/a.png", png_file(square));
  files.put("masks/a.png", png_file(square));
  const Dataset data({.path = files.folder()}, Ports{port({1, side, side, 1})}, Ports{port({1, small, small, 2})});
  data.check_augmentation({true, true});
  const auto centre = [](const auto& values, Index width) {
    double x = 0, y = 0, total = 0;
    for (Index i = 0; i < width * width; ++i) {
      const Index row = i / width;
      x += static_cast<double>(values[i]) * (static_cast<double>(i % width) + 0.5);
      y += static_cast<double>(values[i]) * (static_cast<double>(row) + 0.5);
      total += static_cast<double>(values[i] * width);
    }
    return std::pair{x / total, y / total};
  };
  for (int epoch = 0; epoch < 20; ++epoch) {
    const EpochAugmentation moves{{true, true}, 1, epoch};
    const auto [x, y] = centre(input(data, 0, Index{side} * side, moves), side);
    const auto [mask_x, mask_y] = centre(labels_in_mask(data, 0, Index{small} * small, 2, moves), small);
    CHECK(std::max(std::abs(x - mask_x), std::abs(y - mask_y)) <= 0.501 / small);
  }
}

}  // namespace
}  // namespace circlet::data_test
