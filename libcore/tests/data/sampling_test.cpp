// What training does with a data set: splitting, counting, identifying and augmenting it.
#include <zlib.h>

#include <set>

#include "data_files.h"

namespace circlet::data_test {
namespace {

// Sample i has the input i.
Dataset labelled(const std::string& targets, Index samples, Index classes) {
  Files files;
  return {{.inputs = {files.add(npy({samples}))}, .targets = {files.add(targets)}},
          Ports{port({1})},
          Ports{port({1, classes})}};
}

std::set<float> members_of(const Dataset& data) {
  std::set<float> members;
  for (Index sample = 0; sample < data.size(); ++sample) members.insert(input(data, sample, 1)[0]);
  return members;
}

TEST_CASE("A split takes a seeded share of each class") {
  const Index samples = 51;
  Floats labels(samples), one_hot(samples * 3);
  for (Index i = 0; i < samples; ++i) {
    const Index label = i == 50 ? 2 : i % 5 == 0 ? 1 : 0;
    labels[i] = label;
    one_hot[i * 3 + label] = 1;
  }
  const Dataset data = labelled(npy({samples}, labels), samples, 3);
  const auto [training, validation] = data.split(0.2, 1);
  CHECK(training.class_counts(0) == std::vector<Index>{32, 8, 1});
  CHECK(validation.class_counts(0) == std::vector<Index>{8, 2, 0});
  std::set<float> all = members_of(training);
  all.merge(members_of(validation));
  CHECK(all == members_of(data));
  CHECK(validation.sample_name(9) == fmt::format("{:.0f}", input(validation, 9, 1)[0]));
  CHECK(members_of(labelled(npy({samples, 3}, one_hot), samples, 3).split(0.2, 1).second) == members_of(validation));
  CHECK(members_of(data.split(0.2, 2).second) != members_of(validation));
  CHECK(labelled(npy({samples, 3}), samples, 3).split(0.5, 1).second.size() == 26);
  check_refused([&] { data.split(0.001, 1); }, "leaves none of the 51 samples to validate on; that share is less");
}

TEST_CASE("The checksum is the CRC-32 of the inputs and then the targets") {
  const Floats labels{0, 1, 0, 1};
  const Dataset data = labelled(npy({4}, labels), 4, 2);
  const std::string bytes = raw(counting(4)) + raw(labels);
  CHECK(data.checksum() == crc32(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  const auto [training, validation] = data.split(0.5, 0);
  CHECK(training.checksum() != validation.checksum());
}

TEST_CASE("Classes are counted from labels or from one-hot rows") {
  Files files;
  const auto count = [&](const std::string& content) {
    return find_classes({.targets = {"y=" + files.add(content)}}).count;
  };
  CHECK(count(npy({3, 1}, {0, 4, 1})) == 5);
  CHECK(count(raw({0, 2})) == 3);
  CHECK(count(npy({1, 4}, {0, 1, 0, 0})) == 4);
  CHECK(count(npy({1, 2, 3}, {0, 1, 1, 0, 1, 1})) == 2);
  check_refused([&] { count(npy({2}, {0, NAN})); }, "sample 1: expected a class label");
}

TEST_CASE("Augmentation mirrors and shifts an image and its mask alike, by the seed, the epoch and the sample") {
  const Index side = 8, size = side * side * 2;
  for (const Shape& shape : {Shape{1, side, side, 2}, Shape{1, 2, side, side}}) {
    Files files;
    const std::string path = files.add(npy(shape));
    const Dataset data({.inputs = {path}, .targets = {path}}, Ports{port(shape)}, Ports{port(shape)});
    const auto position = [&](Index y, Index x, Index channel) {
      return shape[3] == 2 ? (y * side + x) * 2 + channel : (channel * side + y) * side + x;
    };
    std::set<Floats> expected, seen, only_flipped;
    for (Index move = 0; move < 18; ++move) {
      Floats moved(size);
      for (Index i = 0; i < size; ++i) {
        const Index y = i / side % side, x = i % side, channel = i / side / side;
        const Index from_y = std::clamp<Index>(y + move % 3 - 1, 0, side - 1);
        const Index from_x = std::clamp<Index>(x + move / 3 % 3 - 1, 0, side - 1);
        moved[position(y, x, channel)] = position(from_y, move < 9 ? from_x : side - 1 - from_x, channel);
      }
      expected.insert(moved);
    }
    for (int epoch = 0; epoch < 150; ++epoch) {
      const EpochAugmentation augmentation{{true, true}, 3, epoch};
      Floats mask(size);
      data.read_target(0, 0, mask, augmentation);
      REQUIRE(input(data, 0, size, augmentation) == mask);
      seen.insert(mask);
      only_flipped.insert(input(data, 0, size, {{.flip = true}, 3, epoch}));
    }
    CHECK(seen == expected);
    CHECK(only_flipped.size() == 2);
  }
}

TEST_CASE("Bytes are scaled and moved in one pass to the very values that floats get") {
  // The last has more bytes than one read takes, which then ends within a row.
  const Shape shapes[] = {{1, 17, 25, 1}, {1, 9, 16, 2}, {1, 17, 25, 3}, {1, 3, 17, 25},
                          {1, 8, 9, 4},   {1, 9, 3},     {1, 37},        {1, 170, 171, 3}};
  for (const Shape& shape : shapes) {
    const Index size = element_count(shape), channels = shape[1] == 3 ? 3 : shape.back();
    Preprocessing steps{.rescale = Rescale{1 / 255.0, 0.25}};
    for (Index channel = 0; channel < channels; ++channel) steps.mean.push_back(0.1 * static_cast<double>(channel));
    for (const TensorType type : {TensorType::UInt8, TensorType::Int8}) {
      CAPTURE(shape, type);
      Floats values(size);
      for (Index i = 0; i < size; ++i)
        values[i] = static_cast<float>(i * 7 % 251 - (type == TensorType::Int8 ? 128 : 0));
      Files files;
      const auto stored_as = [&](TensorType stored) {
        return Dataset({.inputs = {files.add(npy(shape, values, stored))}, .preprocessing = steps}, Ports{port(shape)},
                       {});
      };
      const Dataset bytes = stored_as(type), floats = stored_as(TensorType::Float32);
      CHECK(input(floats, 0, size).back() == Approx(values.back() / 255 + 0.25 - steps.mean.back()));
      for (int epoch = 0; epoch < (size < 10000 ? 30 : 4); ++epoch) {
        const EpochAugmentation augmentation{{epoch > 0, epoch > 0}, 5, epoch};
        REQUIRE(std::ranges::equal(input(bytes, 0, size, augmentation), input(floats, 0, size, augmentation)));
      }
    }
  }
}

TEST_CASE("Augmentation is refused where it cannot apply") {
  check_refused([] { labelled(npy({2}), 2, 2).check_augmentation({.flip = true}); },
                "needs an input that holds images");
  Files files;
  const Dataset data({.inputs = {files.add(npy({8, 8}))}, .targets = {files.add(npy({4, 4}))}},
                     Ports{port({1, 8, 8, 1})}, Ports{port({1, 4, 4, 1})});
  data.check_augmentation({.flip = true});
  check_refused([&] { data.check_augmentation({.shift = true}); }, "use flip alone");
}

}  // namespace
}  // namespace circlet::data_test
