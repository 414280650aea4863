#include "data/label_columns.h"
#include "data_files.h"
#include "test_images.h"

namespace circlet::data_test {
namespace {

const Ports one_pixel{port({1, 1, 1, 1})}, one_number{port({1, 1})}, two_units{port({1, 2})}, three_units{port({1, 3})};

Floats pair_of(const Dataset& data, Index sample) {
  Floats row(2);
  data.read_target(0, sample, row);
  return row;
}

TEST_CASE("Columns: a table of file names gives the same samples however it is saved") {
  Files files;
  files.put("p/a.png", png_file(filled_image(1, 1, {10})));
  files.put("p/b, c.PNG", png_file(filled_image(1, 1, {20})));
  for (const char* content : {"file,kind\np/a.png,dog\n\"p/b, c.PNG\",cat\n",
                              "\xef\xbb\xbfkind;size;file\r\ndog;1,5;p\\a.png\r\n\r\ncat;2,5;p\\b, c.PNG\r\n",
                              "Pets\n\nurl\tfile\tkind\nhttp:a.png\t./p/a.png\t1\nhttp:b.png\tp/b, c.PNG\t0\n"}) {
    CAPTURE(content);
    const std::string path = files.add(content);
    const Dataset data({.path = path, .label = "kind"}, one_pixel, two_units);
    CHECK(labels_of(data, 2) == std::vector<Index>{1, 0});
    CHECK(input(data, 1, 1) == Floats{20});
    const Dataset unlabelled({.path = path}, one_pixel, two_units, {.reads_targets = false});
    CHECK(unlabelled.size() == 2);
    CHECK(unlabelled.sample_name(0).ends_with("p/a.png"));
  }
  const std::string bare = files.add("p/a.png,dog\np/a.png,cat\n");
  CHECK(labels_of(Dataset({.path = bare, .label = "1"}, one_pixel, two_units), 2) == std::vector<Index>{1, 0});
  const std::string missing = files.add("file,kind\np/x.png,0\np/a.png,1\np/y.png,1\n");
  check_refused([&] { const Dataset data({.path = missing, .label = "kind"}, one_pixel, two_units); }, "2 of 3 images");
}

TEST_CASE("Columns: several are one target, in the order that the model remembers") {
  Files files;
  const std::string path = files.add("x,\"w, cm\",h\n0.5,3,4\n1.5,5,6\n");
  const DataRequest request{.path = path, .label = "h, w, cm"};
  CHECK(pair_of(Dataset(request, one_number, two_units), 1) == Floats{6, 5});
  CHECK(find_classes(request).kind == Classes::Kind::Values);
  CHECK(label_columns_of(request, {}) == Names{"h", "w, cm"});
  const DataContext remembering{.stored = {.record = {.label_columns = {"w, cm", "h"}}}};
  CHECK(pair_of(Dataset(request, one_number, two_units, remembering), 1) == Floats{5, 6});
  CHECK(pair_of(Dataset({.path = path}, one_number, two_units, remembering), 1) == Floats{5, 6});
  CHECK(find_classes({.path = path, .label = "w, cm"}, kernels::Loss::MeanSquaredError).count == 1);
  check_refused([&] { const Dataset data(request, one_number, three_units); }, "expected 3 label columns");
  check_refused([&] { find_classes({.path = path, .label = "h,d"}); }, "expected a column named 'd'");

  const DataRequest labels{.path = files.add("x,cat,dog\n0.5,1,1\n1.5,0,TRUE\n"), .label = "dog,cat"};
  CHECK(find_classes(labels).kind == Classes::Kind::Several);
  CHECK(find_classes(labels).names == Names{"dog", "cat"});
  CHECK(Dataset(labels, one_number, two_units).class_names() == Names{"dog", "cat"});
  CHECK(pair_of(Dataset(labels, one_number, two_units, {.stored = {{"cat", "dog"}}}), 1) == Floats{0, 1});
}

TEST_CASE("Columns: given class names name the data's numbers") {
  Files files;
  DataRequest request{.inputs = {files.add(npy({2, 1}))}, .targets = {files.add(npy({2}, {1, 0}))}};
  for (const std::string& names : {std::string("b, a,c"), files.add("\xef\xbb\xbf"
                                                                    "b\r\na \r\nc\r\n\r\n")}) {
    request.class_names = names;
    CHECK(find_classes(request).names == Names{"b", "a", "c"});
    CHECK(Dataset(request, one_number, three_units, {.stored = {{"x", "y", "z"}}}).class_names() ==
          Names{"b", "a", "c"});
    const Dataset matched(request, one_number, three_units, {.stored = {{"a", "c", "b"}}});
    CHECK(labels_of(matched, 3) == std::vector<Index>{0, 2});
    CHECK(matched.class_names() == Names{"a", "c", "b"});
  }
  for (const auto& [names, words] : {std::pair{"a,b", "each of the 3 classes"}, std::pair{"a,,b", "for class 1"},
                                     std::pair{"a,b,a", "'a' twice"}, std::pair{"absent.txt", "absent.txt"}}) {
    request.class_names = names;
    check_refused([&] { const Dataset data(request, one_number, three_units); }, words);
  }
}

}  // namespace
}  // namespace circlet::data_test
