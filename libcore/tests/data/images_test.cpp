#include <zlib.h>

#include <random>

#include "data_files.h"
#include "test_images.h"

namespace circlet::data_test {
namespace {

Floats pixels_of(const std::string& content, const Shape& shape, const Preprocessing& steps = {}) {
  Files files;
  const Dataset data({.path = files.add(content), .preprocessing = steps}, Ports{port(shape)}, {});
  return input(data, 0, element_count(shape));
}

void check_near(const Floats& found, const Floats& expected, float tolerance) {
  CAPTURE(found, expected);
  CHECK(std::ranges::equal(found, expected, [&](float a, float b) { return std::abs(a - b) <= tolerance; }));
}

TestImage noise_image(int width, int height) {
  std::mt19937 random(1);
  TestImage image = filled_image(width, height, {0, 0, 0});
  for (std::uint8_t& byte : image.bytes) byte = random() % 256;
  return image;
}

std::string grey_png(std::uint8_t grey) { return png_file(filled_image(2, 2, {grey})); }

const Ports grey_input{port({1, 2, 2, 1})}, three_classes{port({1, 3})};

TEST_CASE("Every kind of JPEG and PNG gives its colour") {
  const Floats orange{250, 120, 30}, grey{85, 85, 85};
  const std::pair<std::string, Floats> cases[] = {
      {png_file(filled_image(5, 3, {250, 120, 30})), orange},
      {png_file(filled_image(5, 3, {250, 120, 30, 128})), orange},
      {png_file(filled_image(50, 31, {250, 120, 30}), {.interlaced = true}), orange},
      {png_file({1, 1, 3, {250, 250, 120, 120, 30, 30}}, {.bits = 16}), orange},
      {png_file(filled_image(5, 3, {1}), {.bits = 4, .palette = {0, 0, 0, 250, 120, 30}}), orange},
      {png_file(filled_image(5, 3, {1}), {.bits = 2}), grey},
      {png_file(filled_image(5, 3, {85, 7})), grey},
      {jpeg_file(filled_image(70, 33, {250, 120, 30})), orange},
      {jpeg_file(filled_image(70, 33, {250, 120, 30}), true), orange},
      {jpeg_file(filled_image(9, 9, {250, 120, 30, 255})), orange},
      {jpeg_file(filled_image(9, 9, {255, 255, 255, 85})), grey},
      {jpeg_file(filled_image(1, 1, {85})), grey},
  };
  for (const auto& [content, colour] : cases) check_near(pixels_of(content, {1, 1, 1, 3}), colour, 1);
}

TEST_CASE("An image gets the input's channels, their order and their scaling") {
  const std::string file = png_file({5, 1, 3, {255, 0, 0, 0, 255, 0, 0, 0, 255, 9, 9, 9, 1, 2, 3}});
  CHECK(pixels_of(file, {1, 1, 5, 1}) == Floats{76, 150, 29, 9, 2});
  CHECK(pixels_of(file, {1, 1, 5}) == Floats{76, 150, 29, 9, 2});
  CHECK(pixels_of(file, {1, 3, 1, 5}) == Floats{255, 0, 0, 9, 1, 0, 255, 0, 9, 2, 0, 0, 255, 9, 3});
  CHECK(pixels_of(grey_png(7), {1, 1, 1, 4}) == Floats{7, 7, 7, 255});

  const Preprocessing steps{Rescale{2, 1}, {1, 3, 5}, {2}};
  CHECK(pixels_of(grey_png(7), {1, 1, 2, 3}, steps) == Floats{7, 6, 5, 7, 6, 5});
  CHECK(pixels_of(grey_png(7), {1, 3, 1, 5}, steps) == Floats{7, 7, 7, 7, 7, 6, 6, 6, 6, 6, 5, 5, 5, 5, 5});
  check_refused([&] { pixels_of(file, {1, 1, 5, 1}, steps); }, "--mean: expected one value for input");
  check_refused([&] { pixels_of(file, {1, 15}); }, "images need an input of [1,H,W,C]");
}

TEST_CASE("EXIF data turns an image upright") {
  // Each is 10 20 30 above 40 50 60, as stored under the orientations 1 to 8.
  const std::vector<std::uint8_t> stored[] = {
      {10, 20, 30, 40, 50, 60}, {30, 20, 10, 60, 50, 40}, {60, 50, 40, 30, 20, 10}, {40, 50, 60, 10, 20, 30},
      {10, 40, 20, 50, 30, 60}, {30, 60, 20, 50, 10, 40}, {60, 30, 50, 20, 40, 10}, {40, 10, 50, 20, 60, 30}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    CAPTURE(orientation);
    const TestImage image{orientation < 5 ? 3 : 2, orientation < 5 ? 2 : 3, 1, stored[orientation - 1]};
    check_near(pixels_of(png_file(image, {.orientation = orientation}), {1, 2, 3, 1}), {10, 20, 30, 40, 50, 60}, 0);
    check_near(pixels_of(jpeg_file(image, false, orientation), {1, 2, 3, 1}), {10, 20, 30, 40, 50, 60}, 2);
  }
}

TEST_CASE("Resizing keeps a ramp in place, however the rows arrive") {
  TestImage ramp = filled_image(249, 130, {0});
  for (std::size_t i = 0; i < ramp.bytes.size(); ++i) ramp.bytes[i] = i % ramp.width;
  for (const std::string& file : {png_file(ramp), jpeg_file(ramp)}) {
    const Floats row = pixels_of(file, {1, 1, 8, 1});
    check_near(Floats(row.begin() + 1, row.end() - 1), {46.2, 77.3, 108.4, 139.6, 170.7, 201.8}, 1);
  }
  CHECK(pixels_of(png_file({2, 1, 1, {0, 100}}), {1, 1, 4, 1}) == Floats{0, 25, 75, 100});
  const TestImage noise = noise_image(61, 45);
  CHECK(pixels_of(png_file(noise), {1, 4, 5, 3}) == pixels_of(png_file(noise, {.interlaced = true}), {1, 4, 5, 3}));
}

TEST_CASE("A folder's images are found in byte order, past what else lies there") {
  Files files;
  files.put("猫/a.PNG", grey_png(5));
  files.put("dog/2.jpg", grey_png(3));
  files.put("dog/10", grey_png(2));
  files.put("dog/more/1.png", grey_png(4));
  files.put("Owl/a.png", grey_png(1));
  for (const char* name : {"dog/._2.jpg", "dog/Thumbs.db", ".git/a.png", "__MACOSX/a.png", "dog/notes.txt"})
    files.put(name, "x");
  files.put("stray.png", grey_png(9));
  std::filesystem::create_directory_symlink(files.folder(), files.folder() + "/dog/loop");

  std::string warnings;
  Index decoded = 0;
  DataContext context{.threads = 3,
                      .progress = [&](Index done, Index) { decoded = done; },
                      .warn = [&](const Diagnostic& warning) { warnings += warning.message.text(); }};
  const DataRequest request{.path = files.folder()};
  const Dataset data(request, grey_input, three_classes, context);
  CHECK(data.class_names() == Names{"Owl", "dog", "猫"});
  CHECK(find_classes(request).names == data.class_names());
  CHECK(labels_of(data, 3) == std::vector<Index>{0, 1, 1, 1, 2});
  for (Index sample = 0; sample < 5; ++sample) CHECK(input(data, sample, 4) == Floats(4, sample + 1));
  CHECK(data.sample_name(3) == files.folder() + "/dog/more/1.png");
  CHECK(decoded == 5);
  check_holds(warnings, "notes.txt, which is not an image");
  check_holds(warnings, "stray.png, which is in no class");

  context.reads_targets = false;
  CHECK(Dataset(request, grey_input, three_classes, context).size() == 6);
  check_refused([&] { Dataset(request, grey_input, Ports{port({1, 2})}).size(); }, "--new-head");
  check_refused([&] { Dataset({.path = files.folder() + "/Owl"}, grey_input, three_classes).size(); }, "no subfolder");
}

TEST_CASE("What a model remembers wins over a folder's order, and flags win over that") {
  Files files;
  files.put("ant/a.png", grey_png(10));
  files.put("bee/a.png", grey_png(20));
  const DataContext context{.stored = {{"bee", "owl", "ant"}, {.mean = {10}, .deviation = {2}}}};
  const Dataset data({.path = files.folder()}, grey_input, three_classes, context);
  CHECK(labels_of(data, 3) == std::vector<Index>{2, 0});
  CHECK(data.class_names() == context.stored.class_names);
  CHECK(input(data, 1, 4) == Floats(4, 5));
  CHECK(data.image_preprocessing()->mean == std::vector<double>{10});
  const DataRequest rescaled{.path = files.folder(), .preprocessing = {Rescale{2}}};
  CHECK(input(Dataset(rescaled, grey_input, three_classes, context), 1, 4) == Floats(4, 40));

  files.put("cow/a.png", grey_png(0));
  check_refused([&] { Dataset(rescaled, grey_input, three_classes, context).size(); }, "found 'cow'");
}

TEST_CASE("All unreadable images are named in one run, each with its cause") {
  const std::string png = png_file(noise_image(40, 40)), jpeg = jpeg_file(noise_image(40, 40));
  std::string flipped = png, huge = png;
  flipped[png.size() / 2] ^= 1;
  huge[17] = huge[21] = 1;  // adds 65536 to each side
  const std::uint32_t checksum = crc32(0, reinterpret_cast<const Bytef*>(&huge[12]), 17);
  for (int i = 0; i < 4; ++i) huge[29 + i] = static_cast<char>(checksum >> (24 - 8 * i));
  const std::pair<std::string, std::string> cases[] = {
      {"", "expected a JPEG, PNG, BMP, GIF, WebP or TIFF image, found an empty file"},
      {"1234ftypheic", "expected a JPEG, PNG, BMP, GIF, WebP or TIFF image, found a HEIC image"},
      {png.substr(0, 500), "the PNG image is cut short"},
      {jpeg.substr(0, 1000), "the JPEG image is cut short"},
      {jpeg_file(noise_image(40, 40), true).substr(0, 1000), "the JPEG image is cut short"},
      {flipped, "the PNG image cannot be decoded"},
      {huge, "expected at most 268435456 pixels and 1048576 a side, found 65576 by 65576"},
  };
  Files files;
  files.put("a/no end marker.jpg", jpeg.substr(0, jpeg.size() - 2));
  for (std::size_t i = 0; i < std::size(cases); ++i) files.put(fmt::format("a/{}.jpg", i), cases[i].first);
  const std::string message =
      refusal_of([&] { Dataset({.path = files.folder()}, grey_input, three_classes, {.threads = 2}).size(); });
  check_holds(message, "7 of 8 images");
  for (std::size_t i = 0; i < std::size(cases); ++i)
    check_holds(message, fmt::format("a/{}.jpg: {}", i, cases[i].second));
}

TEST_CASE("Images too many for memory come back from a temporary file, and decoding can be given up") {
  Files files;
  for (std::uint8_t i = 0; i < 9; ++i) files.put(fmt::format("{}.png", i), png_file(filled_image(256, 256, {i})));
  const Ports inputs{port({1, 256, 256, 4})};
  const Dataset data({.path = files.folder()}, inputs, {}, {.threads = 2});
  for (const Index sample : {0, 8}) CHECK(input(data, sample, Index{256} * 256 * 4).end()[-2] == sample);

  const DataContext stopping{.threads = 2, .progress = [](Index, Index) { fail(Code::Io, "stopped"); }};
  check_refused([&] { Dataset({.path = files.folder()}, inputs, {}, stopping).size(); }, "stopped");
}

TEST_CASE("A drawing that is only in the alpha channel gets a background") {
  CHECK(pixels_of(png_file({2, 1, 2, {0, 0, 0, 255}}), {1, 1, 2, 1}) == Floats{255, 0});
  CHECK(pixels_of(png_file({2, 1, 2, {250, 0, 250, 255}}), {1, 1, 2, 1}) == Floats{0, 250});
  CHECK(pixels_of(png_file({2, 1, 2, {0, 0, 0, 255}}), {1, 1, 2, 2}) == Floats{0, 0, 0, 255});
}

TEST_CASE("BMP, GIF, WebP and TIFF give the pixels that PNG gives") {
  const TestImage noise = noise_image(37, 21);
  for (const Shape& shape : {Shape{1, 21, 37, 3}, Shape{1, 4, 5, 1}}) {
    const Floats expected = pixels_of(png_file(noise), shape);
    for (const std::string& file : {bmp_file(noise), webp_file(noise), tiff_file(noise),
                                    tiff_file(noise, {.tiled = true}), tiff_file(noise, {.in_planes = true})}) {
      CHECK(pixels_of(file, shape) == expected);
    }
  }
  CHECK(pixels_of(gif_file({3, 2, 1, {0, 9, 20, 127, 5, 64}}), {1, 2, 3, 1}) == Floats{0, 9, 20, 127, 5, 64});
  CHECK(pixels_of(tiff_file({1, 1, 4, {250, 120, 30, 128}}), {1, 1, 1, 3}) == Floats{250, 120, 30});
  CHECK(pixels_of(tiff_file({1, 1, 4, {5, 135, 225, 0}}, {.cmyk = true}), {1, 1, 1, 3}) == Floats{250, 120, 30});
}

TEST_CASE("A TIFF image is turned upright, whichever way it is read") {
  const Floats upright{10, 20, 30, 40, 50, 60};
  const TestImage grey{2, 3, 1, {30, 60, 20, 50, 10, 40}};
  TestImage inks{2, 3, 4};
  for (const std::uint8_t level : grey.bytes) {
    inks.bytes.insert(inks.bytes.end(), {0, 0, 0, static_cast<std::uint8_t>(255 - level)});
  }
  CHECK(pixels_of(tiff_file(grey, {.orientation = 6}), {1, 2, 3, 1}) == upright);
  CHECK(pixels_of(tiff_file(inks, {.cmyk = true, .orientation = 6}), {1, 2, 3, 1}) == upright);
}

TEST_CASE("The detail of 16 bits reaches a float input") {
  const TestImage deep{2, 1, 1, {3, 232, 3, 242}};  // 1000 and 1010
  const Floats expected{1000.0F / 257, 1010.0F / 257};
  CHECK(pixels_of(png_file(deep, {.bits = 16}), {1, 1, 2, 1}) == expected);
  CHECK(pixels_of(tiff_file(deep, {.bits = 16}), {1, 1, 2, 1}) == expected);
  check_near(pixels_of(png_file(deep, {.bits = 16}), {1, 1, 1, 1}, {Rescale{257}}), {1005}, 0.01);

  Files files;
  files.put("1.png", grey_png(7));
  files.put("2.png", png_file(deep, {.bits = 16}));
  const Dataset mixed({.path = files.folder()}, Ports{port({1, 1, 2, 1})}, {}, {.threads = 2});
  CHECK(input(mixed, 0, 2) == Floats{7, 7});
  CHECK(input(mixed, 1, 2) == expected);
}

TEST_CASE("BMP, GIF, WebP and TIFF images that are cut short are refused") {
  const TestImage noise = noise_image(40, 40);
  const std::pair<std::string, std::string> cases[] = {
      {bmp_file(noise), "the BMP image is cut short"},
      {gif_file(filled_image(40, 40, {7})), "the GIF image is cut short"},
      {webp_file(noise), "the WebP image is cut short"},
      {tiff_file(noise), "the TIFF image cannot be decoded"},
  };
  for (const auto& [file, words] : cases) {
    for (const std::size_t size : {std::size_t{24}, file.size() / 2, file.size() * 9 / 10}) {
      const std::string start = file.substr(0, size);
      check_refused([&] { pixels_of(start, {1, 2, 2, 3}); }, words);
    }
  }
}

TEST_CASE("An open height and width come from images that share them") {
  Files files;
  Ports inputs{port({1, -1, -1, 3})};
  inputs[0].shape = {1, 1, 1, 3};
  files.put("a.png", png_file(filled_image(5, 4, {0})));
  files.put("b.jpg", jpeg_file(filled_image(4, 5, {0}), false, 6));
  CHECK(input_shapes_from_data({.path = files.folder()}, inputs) == std::vector<Shape>{{1, 4, 5, 3}});
  files.put("c.png", grey_png(0));
  check_refused([&] { input_shapes_from_data({.path = files.folder()}, inputs); }, "--input-shape");
}

}  // namespace
}  // namespace circlet::data_test
