#include "data_files.h"
#include "test_images.h"

namespace circlet::data_test {
namespace {

const TargetUse under_cross_entropy{TargetUse::CrossEntropy, true}, under_regression{TargetUse::Regression};

Dataset with_targets(const Shape& shape, const Floats& values, TensorType type, const Port& output,
                     const TargetUse& use = {}, const Names& known = {}) {
  Files files;
  return Dataset({.inputs = {files.add(npy({shape[0], 1}))}, .targets = {files.add(npy(shape, values, type))}},
                 Ports{port({1, 1})}, Ports{output}, {.stored = {known}, .target_uses = {use}});
}

Floats target_of(const Dataset& data, Index sample, Index elements) {
  data.check_values();
  Floats values(elements);
  data.read_target(0, sample, values);
  return values;
}

Classes classes_in(const Shape& shape, const Floats& values, std::optional<kernels::Loss> loss = {},
                   std::optional<Index> classes = {}) {
  Files files;
  return find_classes({.targets = {files.add(npy(shape, values))}}, loss, classes);
}

// A grey picture in each of these subfolders.
class ClassFolders {
 public:
  explicit ClassFolders(const Names& folders) {
    for (const std::string& folder : folders) files_.put(folder + "/a.png", png_file(filled_image(1, 1, {0})));
  }
  DataRequest request() const { return {.path = files_.folder()}; }
  Dataset open(Index classes, const DataContext& context = {}) const {
    return {request(), Ports{port({1, 1, 1, 1})}, Ports{port({1, classes})}, context};
  }

 private:
  Files files_;
};

TEST_CASE("A mask of 0 and 255 is one of 0 and 1, unless it is regressed on") {
  const Floats mask{0, 255, 255, 0};
  for (const TensorType type : {TensorType::UInt8, TensorType::Float32}) {
    for (const TargetUse& use : {under_cross_entropy, TargetUse{}}) {
      const Dataset data = with_targets({1, 2, 2}, mask, type, port({1, 2, 2, 1}), use);
      CHECK(target_of(data, 0, 4) == Floats{0, 1, 1, 0});
      CHECK(data.target_kind(0) == TargetKind::Labels);
    }
    CHECK(target_of(with_targets({1, 2, 2}, mask, type, port({1, 2, 2, 2})), 0, 8) == Floats{1, 0, 0, 1, 0, 1, 1, 0});
    CHECK(target_of(with_targets({1, 2, 2}, mask, type, port({1, 2, 2, 1}), under_regression), 0, 4) == mask);
    check_refused([&] { with_targets({1, 2, 2}, mask, type, port({1, 2, 2, 3})).check_values(); }, "found 255");
  }
  CHECK(classes_in({1, 2, 2}, mask).count == 2);
  check_refused([&] { classes_in({1, 2, 2}, {0, 1, 2, 255}); }, "4 different numbers up to 255");
}

TEST_CASE("A cross-entropy takes targets from 0 to 1") {
  const auto check = [](const Floats& row) {
    with_targets({1, 2}, row, TensorType::Float32, port({1, 2}), under_cross_entropy).check_values();
  };
  CHECK_NOTHROW(check({0.25, 0.75}));
  check_refused([&] { check({1, -1}); }, "from 0 to 1 for a cross-entropy, found -1");
  check_refused([&] { check({128, 255}); }, "found 128");
}

TEST_CASE("One-hot rows in a quantized output's type are no codes") {
  Port output = port({1, 2}, TensorType::Int8);
  output.qparams = QuantParams{1.0F / 256, -128, {-128, 127}};
  CHECK(target_of(with_targets({1, 2}, {0, 1}, output.type, output, under_cross_entropy), 0, 2) == Floats{0, 1});
  CHECK(target_of(with_targets({1, 2}, {-64, 64}, output.type, output, under_cross_entropy), 0, 2) ==
        Floats{0.25, 0.75});
}

TEST_CASE("Labels that lie far apart are names, which the model's own order then numbers") {
  const Floats labels{10020, 10010, 10020};
  const Names names{"10010", "10020"};
  CHECK(classes_in({3}, labels).names == names);
  CHECK(classes_in({3}, {0, 7, 7}, {}, 10).names.empty());

  const Dataset fresh = with_targets({3}, labels, TensorType::Int32, port({1, 2}));
  CHECK(fresh.class_names() == names);
  CHECK(labels_of(fresh, 2) == std::vector<Index>{1, 0, 1});
  const Dataset known = with_targets({3}, labels, TensorType::Float32, port({1, 3}), {}, {"10020", "5", "10010"});
  CHECK(labels_of(known, 3) == std::vector<Index>{0, 2, 0});
  CHECK(target_of(with_targets({3}, labels, TensorType::Int32, port({1, 1}), under_cross_entropy), 0, 1) == Floats{1});
  CHECK(target_of(with_targets({3}, labels, TensorType::Int32, port({1, 1})), 0, 1) == Floats{10020});

  Files files;
  const Dataset table({.path = files.add("x,y\n0.5,10020\n1.5,10020\n"), .label = "y"}, Ports{port({1, 1})},
                      Ports{port({1, 2})}, {.stored = {names}});
  CHECK(labels_of(table, 2) == std::vector<Index>{1, 1});
}

TEST_CASE("Targets are classes, several labels or values") {
  using enum Classes::Kind;
  const Floats prices = counting(40, 150);
  CHECK(classes_in({40}, prices, kernels::Loss::Huber).kind == Values);
  CHECK(classes_in({40}, prices, kernels::Loss::Huber).count == 1);
  CHECK(classes_in({40}, prices, kernels::Loss::CrossEntropy).count == 40);
  check_refused([&] { classes_in({40}, prices); }, "--loss mse to predict a value, or --loss cross-entropy");
  CHECK(classes_in({40}, counting(40)).count == 40);
  CHECK(classes_in({2}, {0, 0.5}).kind == Values);
  CHECK(classes_in({2, 2}, {0.1, 0.2, 3, 4}).count == 2);
  CHECK(classes_in({2, 2}, {1, 1, 0, 0}).kind == Several);
  CHECK(classes_in({2, 2}, {1, 0, 0.3, 0.7}).kind == OneOf);
}

TEST_CASE("A slip among values makes no classes of them") {
  std::string table = "x,price\n1.5,12O\n";
  for (int price = 100; price < 130; ++price) table += fmt::format("1.5,{}\n", price);
  Files files;
  check_refused([&] { find_classes({.path = files.add(table), .label = "price"}); }, "'12O' is not a plain number");
}

TEST_CASE("Folders with numbers for names are those classes") {
  Names numerals;
  for (int i = 0; i < 12; ++i) numerals.push_back(std::to_string(i));
  const ClassFolders all(numerals);
  CHECK(find_classes(all.request()).names == numerals);
  CHECK(labels_of(all.open(12), 12) == std::vector<Index>{0, 1, 10, 11, 2, 3, 4, 5, 6, 7, 8, 9});
  CHECK(labels_of(ClassFolders({"10", "3"}).open(12), 12) == std::vector<Index>{10, 3});
  CHECK(ClassFolders({"10", "3"}).open(2).class_names() == Names{"3", "10"});
}

TEST_CASE("Names that cannot be matched to classes are refused") {
  check_refused([] { ClassFolders({"cat", "dog"}).open(3, {.purpose = DataPurpose::Evaluation}); },
                "no names for them");
  check_refused([] { ClassFolders({"cat", "Cat"}).open(2); }, "'Cat' and 'cat' may be one class or two");
  CHECK(ClassFolders({"a", "A"}).open(2).class_names() == Names{"A", "a"});
}

TEST_CASE("A split data set gives the part that suits the command") {
  const ClassFolders split({"train/a", "train/b", "train/c", "valid/a", "valid/b", "test/c"});
  CHECK(find_classes(split.request()).names == Names{"a", "b", "c"});
  const auto labels = [&](DataPurpose purpose) {
    return labels_of(split.open(3, {.stored = {{"a", "b", "c"}}, .purpose = purpose}), 3);
  };
  CHECK(labels(DataPurpose::Training) == std::vector<Index>{0, 1, 2});
  CHECK(labels(DataPurpose::Validation) == std::vector<Index>{0, 1});
  CHECK(labels(DataPurpose::Evaluation) == std::vector<Index>{2});
  check_refused([] { ClassFolders({"train", "test"}).open(2); }, "the parts of a data set, not classes");
  CHECK(ClassFolders({"car", "test tube", "train"}).open(3).size() == 3);
}

TEST_CASE("A name is one class however Unicode spells it") {
  const std::string whole = "caf\u00e9", apart = "cafe\u0301";
  const ClassFolders twins({whole, apart, "tea"});
  CHECK(find_classes(twins.request()).names == Names{whole, "tea"});
  CHECK(labels_of(twins.open(2), 2) == std::vector<Index>{0, 0, 1});
  CHECK(labels_of(twins.open(2, {.stored = {{"tea", apart}}}), 2) == std::vector<Index>{1, 1, 0});
}

}  // namespace
}  // namespace circlet::data_test
