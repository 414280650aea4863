#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <thread>

#include "base/limits.h"
#include "data_files.h"
#include "format/zip/zip_writer.h"

namespace circlet::data_test {
namespace {

const Ports two_features{port({1, 2})}, two_classes{port({1, 2}, TensorType::Float32, "out")};

Dataset table(const std::string& content, const std::string& label = "kind", const DataContext& context = {}) {
  Files files;
  return {{.path = files.add(content), .label = label}, two_features, two_classes, context};
}

std::string npz(const std::vector<std::pair<std::string, std::string>>& arrays) {
  std::vector<ZipMember> members;
  members.reserve(arrays.size());
  for (const auto& [name, content] : arrays) {
    members.push_back({name, {Bytes(std::vector<char>(content.begin(), content.end()))}});
  }
  const Bytes zip = edit_zip({}, {}, members);
  return {reinterpret_cast<const char*>(zip.data()), zip.size()};
}

TEST_CASE("Every way of saving a table gives the same samples") {
  const std::string contents[] = {
      "a,b,kind\n1.5,2,dog\n-3,40,cat\n",
      "\xef\xbb\xbfkind;a;b\r\ndog;1,5;2\r\n;;\r\n\r\ncat;-3;40",
      "a\tKind\tb\r1.5\tdog\t2\r-3\tcat\t4e1\r",
      "\"a\",\"b\nin cm\",\"kind\"\n\"1,5\",\"2\",\"dog\"\n\"-3\",\"+40\",\"cat\"\n",
      "Pets, by size,,,\nYear,2024,,\n,,,\na,b,kind,\n1.5, 2, dog,\n-3, 40, cat,\n",
      "sep=;\na;b;kind\n1.5;2;1\na;b;kind\n-3;40;0\n",
      ",0,1,kind\n0,1.5,2,1.0\n1,-3,40,0.0\n",
      "a,,b,kind\n1.5,,2,1\n-3,,40,0\n",
      "# a,b,kind\n1.5,2,TRUE\n-3,40,FALSE\n",
  };
  for (const std::string& content : contents) {
    CAPTURE(content);
    const Dataset data = table(content);
    CHECK(labels_of(data, 2) == std::vector<Index>{1, 0});
    CHECK(input(data, 0, 2) == Floats{1.5, 2});
    CHECK(input(data, 1, 2) == Floats{-3, 40});
  }
  CHECK(table(contents[0]).class_names() == Names{"cat", "dog"});
  CHECK(labels_of(table("1,5,6\n0,7,8\n", "0"), 2) == std::vector<Index>{1, 0});
  CHECK(labels_of(table(contents[0], "kind", {.stored = {{"dog", "cat"}}}), 2) == std::vector<Index>{0, 1});
  CHECK(labels_of(table("a,b,kind\n0,0,2\n0,0,10\n", "kind", {.stored = {{"10", "2"}}}), 2) ==
        std::vector<Index>{1, 0});
}

TEST_CASE("A bad table is refused with its line and cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"", "an empty file"},
      {"a,b,kind\n", "found none"},
      {"a,b,class\n1,2,0\n", "expected a column named 'kind', found 'a', 'b', 'class'"},
      {"id,a,b,kind\n1,2,3,0\n", "expected 2 columns for input 'x' FLOAT32 [1,2] besides the label, found 3"},
      {"a,b,kind\n1,2,0\n\n1,,0\n", "line 4, column 'b': expected a finite number"},
      {"a,b,kind\n1,nan,0\n", "found 'nan'"},
      {"a,b,kind\n1,1e39,0\n", "expected a float32 value"},
      {"a,b,kind\n1,2,0\n1,2\n", "line 3: expected 3 fields as in the header, found 2"},
      {"a,b,kind\n1,2,0\n1,2,\n", "line 3, column 'kind': expected a label"},
      {"a,b,kind\n1,2,0\n1,2,NA\n", "line 3, column 'kind': expected a number like the other labels"},
      {"kind,a,b\ncat,1,2\nTotal,1,2\n", "no row of totals"},
      {"a,b,kind\n1,2,caf\xe9\n", "line 2: the label is not in UTF-8"},
      {"a,b,kind\n1,2,\"cat\n1,2,dog\n", "line 2: a quote"},
      {"a,b,kind\n\"1,234\",2,0\n", "line 2: the mark in '1,234' may set off decimals or thousands"},
      {"a;b;kind\n1.234;2;0\n", "the mark in '1.234'"},
      {"a;b;kind\n1.234;2;0\n0,5;2;0\n", "'1.234' on line 2 and '0,5' on line 3"},
      {"a,b,kind\n1,2,ant\n1,2,bee\n1,2,owl\n", "expected at most 2 classes"},
  };
  for (const auto& bad : cases) check_refused([&] { table(bad.first); }, bad.second);
}

TEST_CASE("A label that only one of many rows has is pointed out") {
  std::string content = "a,b,kind\n1,2,cat.\n", warning;
  for (int row = 0; row < 20; ++row) content += "1,2,cat\n";
  table(content, "kind", {.warn = [&](const Diagnostic& found) { warning = found.message.text(); }});
  check_holds(warning, "line 2: no other row has the label 'cat.'");
}

TEST_CASE("A table longer than any buffer keeps its rows and its line numbers") {
  std::string content = "a,b,kind\r\n";
  const Index rows = 12000;
  for (Index row = 0; row < rows; ++row) content += fmt::format("{},\"{}\",{}\r\n", row, -row, row % 2);
  const Dataset data = table(content);
  REQUIRE(data.size() == rows);
  Index wrong = 0;
  for (Index row = 0; row < rows; ++row) wrong += input(data, row, 2) != Floats{1.0f * row, -1.0f * row} ? 1 : 0;
  CHECK(wrong == 0);
  check_refused([&] { table(content + "x,0,0"); }, "line 12002,");
}

TEST_CASE("CSV files serve as inputs and targets, with or without a header") {
  Files files;
  for (const char* header : {"", "a,b,c,d\n", "0,1,2,3\n"}) {
    const DataRequest request{.inputs = {files.add(std::string(header) + "0.0,1.0,2.0,3.0\n4,5,6,7\n")},
                              .targets = {files.put("y.csv", "label\n1\n0\n")}};
    const Dataset data(request, Ports{port({1, 2, 2, 1})}, Ports{port({1, 1})});
    CHECK(data.size() == 2);
    CHECK(input(data, 1, 4) == counting(4, 4));
    CHECK(data.target_kind(0) == TargetKind::Labels);
  }
}

TEST_CASE("A header of numbers is no sample, and a first sample is no header") {
  const auto samples = [](const std::string& content) {
    Files files;
    return Dataset({.path = files.add(content)}, Ports{port({1, 4})}, two_classes, {.reads_targets = false}).size();
  };
  const std::string fractions = "0.5,0.1,0.7,0.2\n0.3,0.9,0.1,0.4\n0.2,0.2,0.8,0.6\n0.9,0.4,0.3,0.1\n0.1,0.6,0.5,0.9\n";
  CHECK(samples("0,1,2,3\n" + fractions) == 5);
  CHECK(samples("0,1,2,3\n17,0,255,9\n3,80,41,7\n") == 2);
  CHECK(samples("402.5,451,533.2,610\n" + fractions) == 5);
  CHECK(samples("0.1,0.2,0.3,0.4\n" + fractions) == 6);
  CHECK(samples("0,1,2,3\n4,5,6,7\n") == 2);
  check_refused([&] { samples("0.0,1.0,2.0,3.0\n7,0,0,3\n0,3,3,0\n"); }, "may be a header or a sample");
  check_refused([&] { samples("0,1,2,3\n3,0,0,3\n0,3,3,0\n"); }, "line 1: '0', '1', '2'");
}

TEST_CASE("A quote within a field is text") {
  CHECK(table("a\tb\tkind\n1\t2\t5\" pipe\n3\t4\t7\" x 2\"\n").class_names() == Names{"5\" pipe", "7\" x 2\""});
}

TEST_CASE("A row of endless commas is refused") {
  check_refused([] { table(std::string(limits::csv_columns + 1, ',') + "1"); }, "line 1: expected at most");
}

TEST_CASE("Remembered columns are found by name") {
  const DataContext context{.stored = {.record = {.columns = {"a", "b"}}}};
  for (const char* content : {"note,B,kind,a\nnew,2,0,1\n", "b,a,c,kind\n2,1,9,0\n", "0,1,kind\n1,2,0\n"}) {
    CHECK(input(table(content, "kind", context), 0, 2) == Floats{1, 2});
  }
  CHECK(input(table("1,2,0\n", "2", context), 0, 2) == Floats{1, 2});
  check_refused([&] { table("a,c,kind\n1,2,0\n", "kind", context); }, "'b' is missing");
  check_refused([&] { table("a,b,b,kind\n1,2,3,0\n", "kind", context); }, "one column named 'b', found 2");
}

TEST_CASE("An .npz file gives x and y, or arrays named after ports") {
  Files files;
  const std::string x = npy({3, 2}), y = npy({3}, {1, 0, 1}, TensorType::UInt8);
  const auto open = [&](const std::string& content, bool reads_targets = true) {
    return Dataset({.path = files.add(content)}, two_features, two_classes, {.reads_targets = reads_targets});
  };
  const std::string plain = npz({{"X.npy", x}, {"y.npy", y}});
  for (const std::string& content : {plain, npz({{"out.npy", y}, {"x:0.npy", x}})}) {
    const Dataset data = open(content);
    CHECK(input(data, 2, 2) == Floats{4, 5});
    CHECK(labels_of(data, 2) == std::vector<Index>{1, 0, 1});
  }
  CHECK(find_classes({.path = files.add(plain)}).count == 2);
  CHECK(open(npz({{"x.npy", x}}), false).size() == 3);
  check_refused([&] { open(npz({{"x.npy", x}})); }, "an array named y, found 'x'");
  check_refused([&] { open(npz({{"arr_0.npy", x}, {"arr_1.npy", y}})); }, "found 'arr_0', 'arr_1'");
  check_refused([&] { open(npz({{"xl/workbook.xml", "<a/>"}})); }, "an Excel workbook");
  check_refused([&] { open(plain.substr(0, 100)); }, "cut short or damaged");
  check_refused([&] { open(x); }, "arrays go to --input and --target");
}

TEST_CASE("A remembered column is found in either of Unicode's forms") {
  const std::string one_character = "\xc3\xa9", two_characters = "e\xcc\x81";
  for (const auto& [stored, written] :
       {std::pair(one_character, two_characters), std::pair(two_characters, one_character)}) {
    const Dataset data =
        table("b," + written + ",kind\n1,2,0\n3,4,1\n", "kind", {.stored = {.record = {.columns = {stored, "b"}}}});
    CHECK(input(data, 1, 2) == Floats{4, 3});
  }
}

TEST_CASE("A column's name beyond Unicode's last character becomes one that a model can store") {
  CHECK(table("\xf4\x90\x80\x80,b,kind\n1,2,0\n3,4,1\n").column_names() == Names{"????", "b"});
}

// Holds its content, and has no writer left.
class FilledPipe {
 public:
  explicit FilledPipe(const std::string& content) {
    REQUIRE(pipe(ends_.data()) == 0);
    REQUIRE(write(ends_[1], content.data(), content.size()) == std::ssize(content));
    close(ends_[1]);
  }
  ~FilledPipe() { close(ends_[0]); }

  std::string path() const { return "/dev/fd/" + std::to_string(ends_[0]); }

 private:
  std::array<int, 2> ends_{};
};

TEST_CASE("A pipe gives a table once, and is named as the cause where it cannot serve") {
  const auto open = [](const std::string& path) {
    return Dataset({.path = path, .label = "kind"}, two_features, two_classes);
  };
  const FilledPipe rows("a,b,kind\n1,2,0\n3,4,1\n");
  CHECK(open(rows.path()).size() == 2);
  check_refused([&] { open(rows.path()); }, "can be read only once");
  check_refused([&] { open(FilledPipe(npz({{"x.npy", npy({3, 2})}})).path()); }, "cannot be read from a pipe");
  check_refused([&] { open(FilledPipe("\x89PNG").path()); }, "cannot be read from a pipe");

  Files files;
  const std::string named = files.add("") + ".pipe";
  REQUIRE(mkfifo(named.c_str(), S_IRUSR | S_IWUSR) == 0);
  const std::jthread writer([&] { std::ofstream(named) << "a,b,kind\n1,2,0\n3,4,1\n"; });
  CHECK(open(named).size() == 2);
  check_refused([&] { open(named); }, "can be read only once");
}

}  // namespace
}  // namespace circlet::data_test
