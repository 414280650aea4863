#include "data/dataset.h"

#include <algorithm>
#include <cmath>

#include "data/files/port_files.h"
#include "data/sample_order.h"
#include "data_files.h"

namespace circlet::data_test {
namespace {

using namespace std::string_literals;
using enum TensorType;

std::string npy_version(char version, const std::string& dictionary) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(dictionary.size()) + std::string(version > 1 ? 3 : 1, '\0') +
         dictionary;
}

// 0 to 5 as [2,3].
const std::string idx = "\0\0\x08\2\0\0\0\2\0\0\0\3\0\1\2\3\4\5"s;
const std::string gzipped_idx =
    "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x63\x60\xe0\x60\x62\x60\x60\x00\x61\x66"
    "\x06\x46\x26\x66\x16\x56\x00\x26\x2c\x23\x54\x12\x00\x00\x00"s;

TEST_CASE("Every way of saving an array gives the same samples") {
  std::vector<std::string> contents = {
      idx,
      gzipped_idx,
      "\0\0\x0b\2\0\0\0\2\0\0\0\3\0\0\0\1\0\2\0\3\0\4\0\5"s,
      raw(counting(6)),
      npy_version(1, "{'descr': '>i2', 'fortran_order': False, 'shape': (2L, 3L)}") + "\0\0\0\1\0\2\0\3\0\4\0\5"s,
      npy_version(2, "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3), }") + raw({0, 3, 1, 4, 2, 5}),
      npy_version(3, R"({"shape":(2,1,3),"fortran_order":False,"descr":"<f4"})") + raw(counting(6)),
  };
  for (const TensorType type : {Float16, Float32, Float64, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64}) {
    contents.push_back(npy({2, 3}, counting(6), type));
  }
  Files files;
  for (const std::string& content : contents) {
    const std::string path = files.add(content);
    CAPTURE(path);
    const Dataset data({.inputs = {path}, .preprocessing = {Rescale{2, -1}}}, Ports{port({1, 3})}, {});
    data.check_values();
    CHECK(data.size() == 2);
    CHECK(input(data, 1, 3) == Floats{5, 7, 9});
  }
}

TEST_CASE("A Fortran-order file too large for memory is reordered across tiles") {
  const Index samples = 530, rows = 30, columns = 35;
  Floats stored(samples * rows * columns);
  for (Index i = 0; i < std::ssize(stored); ++i) {
    const Index sample = i % samples, row = i / samples % rows, column = i / samples / rows;
    stored[i] = (sample * rows + row) * columns + column;
  }
  Files files;
  const std::string header = npy_version(1, "{'descr': '<f4', 'fortran_order': True, 'shape': (530, 30, 35), }");
  const Dataset data({.inputs = {files.add(header + raw(stored))}}, Ports{port({1, rows, columns})}, {});
  for (const Index sample : {0, 1, 511, 512, 529}) {
    CHECK(input(data, sample, rows * columns) == counting(rows * columns, sample * rows * columns));
  }
}

TEST_CASE("Bytes are read as codes only if they stand for the same steps") {
  Files files;
  Port codes = port({1, 3}, Int8);
  codes.qparams = QuantParams{0.5F, -28, code_range(Int8)};
  const Floats values{0, 0, 0, -128, 1, 127};
  const Dataset data({.inputs = {files.add(npy({2, 3}, values, Int8))}}, Ports{codes}, {});
  CHECK(data.holds_codes(0, {-50, 77.5}));
  CHECK(!data.holds_codes(0, {-49.5, 78}));
  std::vector<std::uint8_t> bytes(3);
  data.read_codes(0, 1, bytes);
  CHECK(bytes == std::vector<std::uint8_t>{0, 129, 255});

  const DataRequest rescaled{.inputs = {files.add(npy({2, 3}, values, Int8))}, .preprocessing = {Rescale{0.25, 0}}};
  CHECK(!Dataset(rescaled, Ports{codes}, {}).holds_codes(0, {-50, 77.5}));
}

TEST_CASE("A .npy header is written as NumPy reads it") {
  const std::string header = npy_header(UInt8, {7});
  CHECK(header.starts_with("\x93NUMPY\1\0\x76\0{'descr': '|u1', 'fortran_order': False, 'shape': (7,), } "s));
  CHECK(header.size() == 128);
  CHECK(header.back() == '\n');
  check_refused([] { npy_header(String, {1}); }, "STRING");
}

TEST_CASE("Arrays are cut into samples and runs") {
  struct Case {
    Shape array, input, output;
    Index samples, samples_per_run;
    bool is_one_run;
  };
  const Case cases[] = {
      {{5, 4, 4}, {1, 4, 4, 1}, {1, 2}, 5, 1, false},
      {{4, 4}, {1, 4, 4, 1}, {1, 2}, 1, 1, false},
      {{1, 3}, {1, 3}, {1, 2}, 1, 1, true},
      {{5, 1, 3, 1}, {1, 3}, {1, 2}, 5, 1, false},
      {{10, 3}, {4, 3}, {4, 2}, 10, 4, false},
      {{4, 3}, {4, 3}, {8, 2}, 4, 4, true},
      {{5, 4, 3}, {4, 3}, {4, 2}, 5, 1, false},
      {{4, 3}, {4, 3}, {3}, 1, 1, true},
      {{8, 3}, {4, 3}, {3}, 2, 1, false},
      {{}, {}, {}, 1, 1, true},
      {{6}, {}, {}, 6, 1, false},
      {{1, 0, 1}, {1, 0, 1}, {1}, 1, 1, true},
      {{0, 5}, {0, 5}, {0}, 1, 1, true},
  };
  Files files;
  for (const Case& c : cases) {
    CAPTURE(c.array, c.input, c.output);
    const Dataset data({.inputs = {files.add(npy(c.array))}}, Ports{port(c.input)}, Ports{port(c.output)});
    CHECK(data.size() == c.samples);
    CHECK(data.samples_per_run() == c.samples_per_run);
    CHECK(data.is_one_run() == c.is_one_run);
    const Index elements = element_count(c.input) / c.samples_per_run;
    CHECK(input(data, c.samples - 1, elements) == counting(elements, (c.samples - 1) * elements));
  }
  CHECK(Dataset({}, {}, Ports{port({2})}).size() == 1);
}

TEST_CASE("Targets are labels or values") {
  struct Case {
    std::string content;
    Shape output;
    TargetKind kind;
    Floats second_sample;
  };
  const Case cases[] = {
      {npy({2}, {0, 2}, Int64), {1, 3}, TargetKind::Labels, {0, 0, 1}},
      {npy({2, 1}, {0, 1}, Float64), {1, 3}, TargetKind::Labels, {0, 1, 0}},
      {npy({2}, {1, 0}, UInt8), {1, 2}, TargetKind::Labels, {1, 0}},
      {npy({2, 2}, {0, 0, 1, 2}, Int32), {1, 2, 3}, TargetKind::Labels, {0, 1, 0, 0, 0, 1}},
      {npy({2}, {0, 1}, Int32), {1, 1}, TargetKind::Labels, {1}},
      {npy({2}, {0, 1}, Bool), {1, 1}, TargetKind::Labels, {1}},
      {npy({2}, {0, 7}, Int32), {1, 1}, TargetKind::Values, {7}},
      {npy({2}, {0, 1}), {1, 1}, TargetKind::Values, {1}},
      {npy({2, 2}, {1, 0, 0, 1}, Int32), {1, 2}, TargetKind::Values, {0, 1}},
      {npy({4, 2}), {2, 2}, TargetKind::Values, {4, 5, 6, 7}},
      {raw({0, 2}), {1, 3}, TargetKind::Labels, {0, 0, 1}},
      {raw(counting(6)), {1, 3}, TargetKind::Values, {3, 4, 5}},
  };
  Files files;
  const std::string x = files.add(npy({2, 3}));
  for (const Case& c : cases) {
    const std::string y = files.add(c.content);
    CAPTURE(y);
    const Dataset data({.inputs = {x}, .targets = {y}}, Ports{port({1, 3})}, Ports{port(c.output)});
    data.check_values();
    Floats target(c.second_sample.size(), -1);
    data.read_target(0, 1, target);
    CHECK(data.target_kind(0) == c.kind);
    CHECK(target == c.second_sample);
  }
}

TEST_CASE("Bad data is refused with its cause") {
  struct Case {
    std::string x, y, words;
  };
  const std::string x = npy({2, 3}), y = npy({2});
  const Case cases[] = {
      {"", y, "found an empty file"},
      {"1,2,3\n4,5,x\n", y, "line 2, column 2: expected a finite number"},
      {"PK\3\4 an .npz", y, "zip"},
      {x.substr(0, 40), y, "header is cut short"},
      {x.substr(0, x.size() - 4), y, "is cut short: its .npy header announces FLOAT32 [2,3], and 20 bytes"},
      {x + x, y, "more than one array"},
      {idx.substr(0, 15), y, "is cut short: its IDX header"},
      {gzipped_idx.substr(0, 20), y, "gzip stream is cut short"},
      {npy_version(1, "{'descr': '|O', 'fortran_order': False, 'shape': (2,)}"), y, "pickled"},
      {npy_version(1, "{'descr': '<f4', 'fortran_order': False, 'shape': (2,"), y, "header is damaged"},
      {raw(counting(7)), y, "multiple of 12 bytes"},
      {npy({2, 4}), y, "expected the shape [N,3] for input 'x' FLOAT32 [1,3], found [2,4]"},
      {npy({0, 3}), y, "at least one sample"},
      {npy({2, 3}, {0, 0, 0, 0, NAN, 0}), y, "sample 1, element 1: expected a finite float32 value, found nan"},
      {x, npy({3}), "expected 2 samples"},
      {x, npy({2, 5}), "expected the shape [N,4], or labels [N], for output"},
      {x, raw({0, 1, 2}), "expected 32 bytes for 2 samples"},
      {x, npy({2}, {0, 4}, Int32), "sample 1: expected a class label from 0 to 3, found 4"},
      {x, npy({2}, {-1, 4}, Int8), "sample 1: expected a class label from 0 to 3, found 4"},
      {x, npy({2}, {0, 1.5}), "found 1.5"},
  };
  Files files;
  for (const Case& c : cases) {
    const DataRequest request{.inputs = {files.add(c.x)}, .targets = {files.add(c.y)}};
    check_refused([&] { Dataset(request, Ports{port({1, 3})}, Ports{port({1, 4})}).check_values(); }, c.words);
  }
}

TEST_CASE("Images with their channels on the other side are refused with the transpose that mends them") {
  Files files;
  const auto open = [&](const Shape& array, const Shape& input) {
    Dataset({.inputs = {files.add(npy(array))}}, Ports{port(input)}, {}).size();
  };
  check_refused([&] { open({2, 4, 5, 3}, {1, 3, 4, 5}); }, "channels first, so save the array's transpose(0, 3, 1, 2)");
  check_refused([&] { open({2, 3, 4, 5}, {1, 4, 5, 3}); }, "channels last, so save the array's transpose(0, 2, 3, 1)");
}

TEST_CASE("Integer inputs take whole numbers in their range, and no rescaling") {
  Files files;
  const DataRequest request{.inputs = {files.add(npy({3}, {-128, 0.5, 128})), files.add(npy({3}))},
                            .preprocessing = {Rescale{2}}};
  const Dataset data(request, Ports{port({1}, Int8), port({1})}, {});
  std::vector<std::int64_t> value(1);
  data.read_input(0, 0, value);
  CHECK(value[0] == -128);
  check_refused([&] { data.check_values(); }, "sample 1: expected a whole number (INT8) from -128 to 127, found 0.5");
  check_refused([&] { data.read_input(0, 2, value); }, "found 128");
}

TEST_CASE("Files go to ports by name, or else in order") {
  const Ports ports{port({1}, Float32, "a"), port({1}, Float32, "b")};
  const auto assign = [&](const std::vector<std::string>& arguments) {
    return assign_to_ports(arguments, ports, "-o");
  };
  using Assigned = std::vector<std::optional<std::string>>;
  Files files;
  const std::string file = files.add(npy({2}), "lr=1");
  CHECK(assign({"f", "a=g"}) == Assigned{"g", "f"});
  CHECK(assign({"b:0=f=g"}) == Assigned{std::nullopt, "f=g"});
  CHECK(assign({file}) == Assigned{file, std::nullopt});
  check_refused([&] { assign({"c=f"}); }, "nothing is named 'c'; the model has 'a' FLOAT32 [1], 'b'");
  check_refused([&] { assign({"a=f", "a:0=g"}); }, "twice");
  check_refused([&] { assign({"f", "g", "h"}); }, "-o is given too often");

  const Dataset named({.inputs = {file, file}, .targets = {"b=" + file}}, ports, ports);
  CHECK(named.target_kind(0) == TargetKind::None);
  CHECK(named.target_kind(1) == TargetKind::Values);
  check_refused([&] { Dataset({.inputs = {file, file}, .targets = {file}}, ports, ports).size(); }, "2 --target");
  check_refused([&] { Dataset({.inputs = {file}}, ports, ports).size(); }, "no --input for 'b'");
}

TEST_CASE("Unknown dimensions come from the data") {
  struct Case {
    std::vector<Shape> signatures, arrays, expected;
  };
  const Case cases[] = {
      {{{-1, 3}}, {{5, 3}}, {{1, 3}}},
      {{{-1, -1, -1, 1}}, {{5, 6, 7}}, {{1, 6, 7, 1}}},
      {{{1, -1, 3}}, {{5, 1, 6, 3}}, {{1, 6, 3}}},
      {{{1, -1, 3}}, {{6, 3}}, {{1, 6, 3}}},
      {{{-1, 3}, {-1, 2}}, {{5, 3}, {5, 2}}, {{1, 3}, {1, 2}}},
      {{{-1, 3}, {2}}, {{5, 3}, {2}}, {{5, 3}, {2}}},
  };
  Files files;
  for (const Case& c : cases) {
    DataRequest request;
    Ports ports;
    for (std::size_t i = 0; i < c.arrays.size(); ++i) {
      request.inputs.push_back(files.add(npy(c.arrays[i])));
      std::ranges::replace(ports.emplace_back(port(c.signatures[i])).shape, -1, 1);
    }
    CHECK(input_shapes_from_data(request, ports) == c.expected);
  }
}

std::vector<Index> listed(const SampleOrder& order, Index samples) {
  std::vector<Index> result(samples);
  for (Index i = 0; i < samples; ++i) result[i] = order[i];
  return result;
}

TEST_CASE("A shuffle is a permutation that follows from the seed and the epoch") {
  for (const Index samples : {1, 2, 7, 64, 65, 1000, 4097}) {
    auto order = listed(SampleOrder::shuffled(samples, 1, 2), samples);
    std::ranges::sort(order);
    CHECK(order == listed(SampleOrder::in_file_order(samples), samples));
  }
  const auto order = listed(SampleOrder::shuffled(100, 1, 2), 100);
  CHECK(order == listed(SampleOrder::shuffled(100, 1, 2), 100));
  CHECK(order != listed(SampleOrder::shuffled(100, 2, 2), 100));
  CHECK(order != listed(SampleOrder::shuffled(100, 1, 3), 100));

  std::vector<int> times_first(5);
  for (Index epoch = 0; epoch < 5000; ++epoch) ++times_first[SampleOrder::shuffled(5, 0, epoch)[0]];
  for (const int times : times_first) CHECK(std::abs(times - 1000) < 120);  // four standard deviations
}

}  // namespace
}  // namespace circlet::data_test
