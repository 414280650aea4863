#include <set>

#include "data/files/sample_folder.h"
#include "data/images/mask_folder.h"
#include "data_files.h"

namespace circlet::data_test {
namespace {

const Ports four_rows{port({1, 4, 2})}, two_motions{port({1, 2}, TensorType::Float32, "out")};

// Row i has first + i, and its negative.
std::string log_of(int rows, int first = 0) {
  std::string text = "x,y\n";
  for (int value = first; value < first + rows; ++value) text += fmt::format("{},{}\n", value, -value);
  return text;
}

DataRequest in_windows(const std::string& path, Index hop = 4) {
  return {.path = path, .signals = {.window = LogWindow{4, hop}}};
}

Floats window_from(float first) {
  return {first, -first, first + 1, -first - 1, first + 2, -first - 2, first + 3, -first - 3};
}

TEST_CASE("logs are cut into whole windows, for inputs of any of their shapes") {
  const Files files;
  files.put("idle/a.csv", log_of(9));
  files.put("idle/short.csv", log_of(3));
  files.put("walk/b.csv", "y,note,x\n-20,a,20\n-21,b,21\n-22,c,22\n-23,d,23\n");
  for (const Shape& shape : {Shape{1, 4, 2}, Shape{1, 4, 2, 1}, Shape{1, 8}}) {
    std::string warning;
    DataRequest request = in_windows(files.folder(), 2);
    const Dataset data(request, Ports{port(shape)}, two_motions,
                       {.threads = 2, .warn = [&](const Diagnostic& found) { warning = found.message.text(); }});
    CHECK(labels_of(data, 2) == std::vector<Index>{0, 0, 0, 1});
    CHECK(input(data, 2, 8) == window_from(4));
    CHECK(input(data, 3, 8) == window_from(20));
    CHECK(data.first_row(2) == 4);
    CHECK(data.sample_name(3).ends_with("walk/b.csv"));
    CHECK(data.column_names() == Names{"x", "y"});
    check_holds(warning, "short.csv, whose 3 rows fill no window of 4");

    request.preprocessing.mean = {1, -1};
    CHECK(input(Dataset(request, Ports{port(shape)}, two_motions), 3, 8) == window_from(19));
  }
}

TEST_CASE("logs take their window from the input only where it is plain") {
  const Files files;
  const std::string log = files.put("idle/a.csv", log_of(9));
  CHECK(Dataset({.path = log}, four_rows, two_motions, {.reads_targets = false}).size() == 2);
  CHECK(Dataset({.path = files.folder()}, four_rows, two_motions).signals().window == LogWindow{4, 4});
  check_refused([&] { Dataset({.path = files.folder()}, Ports{port({1, 8})}, two_motions); }, "give --window");
  check_refused([&] { Dataset(in_windows(files.folder()), Ports{port({1, 2, 4})}, two_motions); }, "takes 2 rows of 4");
}

TEST_CASE("logs with other columns need them named, and one run names each bad log") {
  const Files files;
  files.put("idle/a.csv", "time,x,y\n0,0,0\n1,1,-1\n2,2,-2\n3,3,-3\n");
  DataRequest request = in_windows(files.folder());
  const auto open = [&] { return Dataset(request, four_rows, two_motions); };
  check_refused(open, "'time', 'x'");
  check_refused(open, "--columns");
  request.columns = "x,y";
  CHECK(input(open(), 0, 8) == window_from(0));
  files.put("idle/b.csv", "x,z\n1,2\n");
  files.put("walk/c.csv", log_of(4) + "NaN,1\n");
  check_refused(open, "named 'y'");
  check_refused(open, "c.csv, line 6, column 'x'");
}

TEST_CASE("logs read alike however they were saved") {
  std::string utf16 = "\xff\xfe";
  for (const char letter : log_of(4)) utf16 += {letter, '\0'};
  const std::string contents[] = {
      "# logger 2, at 100 Hz\nx,y\ng,m/s^2\n0,0\n1,-1\n# restart\n2,-2\n3,-3\n",
      "x;y;\r\n[g];[g];\r\n0,0;0;\r\n1,0;-1;\r\n2;-2;\r\n3;-3;\r\n",
      "at\ty\tx\n12:00:01\t0\t0\n12:00:02\t-1\t1\n12:00:03\t-2\t2\n12:00:04\t-3\t3\n",
      "x,y,note\n0,0,\n1,-1,\n2,-2,\n3,-3,",
      "x,y\n-,-\n0,0\n1,-1\n2,-2\n3,-3\n",
      log_of(4) + "4",
      log_of(4) + "4,-",
      utf16,
  };
  for (const std::string& content : contents) {
    CAPTURE(content);
    Files files;
    DataRequest request = in_windows(files.add(content), 1);
    request.columns = "x,y";
    const Dataset data(request, four_rows, two_motions, {.reads_targets = false});
    REQUIRE(data.size() == 1);
    CHECK(input(data, 0, 8) == window_from(0));
  }
}

TEST_CASE("logs stay on one side of a split") {
  const Files files;
  for (int i = 0; i < 8; ++i) files.put(fmt::format("{}/{}.csv", i % 2, i), log_of(8 + i));
  const auto [training, validation] = Dataset(in_windows(files.folder(), 1), four_rows, two_motions).split(0.25, 1);
  std::set<std::string> held_out;
  for (Index i = 0; i < validation.size(); ++i) held_out.insert(validation.sample_name(i));
  CHECK(held_out.size() == 2);
  for (Index i = 0; i < training.size(); ++i) CHECK(!held_out.contains(training.sample_name(i)));
}

TEST_CASE("logs with a column of labels lose mixed windows, and one alone is split in time") {
  std::string text = "x,y,motion\n";
  for (int row = 0; row < 40; ++row) text += fmt::format("{},{},{}\n", row, -row, row < 21 ? "walk" : "idle");
  Files files;
  DataRequest request = in_windows(files.add(text), 2);
  request.label = "motion";
  const Dataset data(request, four_rows, two_motions);
  CHECK(data.class_counts(0) == std::vector<Index>{8, 9});
  CHECK(input(data, 9, 8) == window_from(22));
  CHECK(find_classes(request).names == Names{"idle", "walk"});
  const auto [training, validation] = data.split(0.35, 0);
  CHECK(validation.class_counts(0) == std::vector<Index>{2, 2});
  for (Index i = 0; i < training.size(); ++i) {
    for (Index j = 0; j < validation.size(); ++j) CHECK(std::abs(training.first_row(i) - validation.first_row(j)) >= 4);
  }
}

TEST_CASE("logs and tables take chosen columns by name or by number") {
  Files files;
  const auto first_sample = [&](const std::string& content, const std::string& columns) {
    const DataRequest request{.path = files.add(content), .columns = columns};
    return input(Dataset(request, Ports{port({1, 2})}, two_motions, {.reads_targets = false}), 0, 2);
  };
  CHECK(first_sample("a,b,c\n5,1,7\n", "c,a") == Floats{7, 5});
  CHECK(first_sample("5,1,7\n", "2,0") == Floats{7, 5});
  check_refused([&] { first_sample("5,1,7\n", "c,a"); }, "found no header");
  check_refused([&] { first_sample("id,a,c\nm,5,7\nTotal,5,7\n", "c,a"); }, "no row of totals");
}

TEST_CASE("logs, clips and pictures are told apart by most of a folder's files") {
  const Files files;
  for (const char* name :
       {"p/cat/1.jpg", "p/cat/1.csv", "p/labels.csv", "c/yes/1.wav", "c/yes/README.txt", "l/run/1.csv", "l/plot.png",
        "l/idle/1.csv", "l/idle/2.csv", "l/idle/3.csv", "m/images/a.jpg", "m/masks/b.jpg"}) {
    files.put(name, "1");
  }
  CHECK(kind_of_folder(files.folder() + "/p") == SampleKind::Pictures);
  CHECK(kind_of_folder(files.folder() + "/c") == SampleKind::Clips);
  CHECK(kind_of_folder(files.folder() + "/l") == SampleKind::Logs);
  CHECK(!is_mask_folder(files.folder() + "/m"));
}

}  // namespace
}  // namespace circlet::data_test
