#include <cmath>
#include <fstream>
#include <iterator>

#include "catch.h"
#include "cli/parser.h"
#include "commands/commands.h"
#include "docs/generated_docs.h"
#include "render/json.h"
#include "render/table.h"
#include "term/progress.h"
#include "term/text.h"
#include "term/units.h"

namespace circlet::app {
namespace {

Request parse(const std::string& line) {
  const auto [command, rest] = split_command(all_commands(), wrap(line, 0));
  if (!command) reject_missing_command(all_commands(), rest);
  return parse_request(all_commands(), *command, rest);
}

std::string usage_error(const std::string& line) {
  try {
    parse(line);
  } catch (const Error& error) {
    if (error.code() == Code::Usage) return error.what();
  }
  return "no usage error";
}

}  // namespace

TEST_CASE("flags reach the settings and leave the model alone") {
  const Request request = parse(
      "-q train --input a --input x=b,c m.tflite --rescale -1/127.5,-1 --optimizer sgd --momentum=0.9 "
      "--epochs 2 --epochs 3 --no-shuffle --seed 18446744073709551615 -o out.circle");
  CHECK(request.models == Arguments{"m.tflite"});
  CHECK(request.settings.run.data.inputs == Arguments{"a", "x=b,c"});
  CHECK(request.settings.run.data.preprocessing.rescale->scale == -1 / 127.5);
  CHECK(request.settings.run.data.preprocessing.rescale->offset == -1);
  CHECK(request.settings.optimizer.momentum == 0.9);
  CHECK(request.settings.epochs == 3);
  CHECK(request.settings.seed == UINT64_MAX);
  CHECK_FALSE(request.settings.shuffle);
  CHECK(request.given("--quiet"));
  CHECK_FALSE(request.given("--lr"));
  CHECK(parse("validate [a,b] --json -- -c").models == Arguments{"[a,b]", "-c"});
}

TEST_CASE("a bad command line is a usage error that names the cause") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"plan-memory m --lr 0", "--lr expects"},
      {"plan-memory m --lr -1", "--lr expects"},
      {"plan-memory m --lr nan", "--lr expects"},
      {"plan-memory m --lr 1e39", "--lr expects"},
      {"plan-memory m --lr", "--lr"},
      {"plan-memory m --batch-size 0", "--batch-size expects"},
      {"plan-memory m --epochs 1.5", "--epochs expects"},
      {"plan-memory m --seed -1", "--seed expects"},
      {"plan-memory m --beta2 1", "below 1"},
      {"plan-memory m --rescale 1/0", "--rescale expects"},
      {"plan-memory m --rescale 1,2,3", "--rescale expects"},
      {"plan-memory m --momentum 0.9", "is for sgd"},
      {"plan-memory m --optimizer lion", "sgd, adam or adamw"},
      {"plan-memory m --input --json", "found '--json'"},
      {"plan-memory m --samples 4 --input x", "stands in for data"},
      {"plan-memory m --epoch 2", "did you mean --epochs?"},
      {"plan-memory m --learning-rate 2", "did you mean --lr?"},
      {"validate m --auto-select", "it goes with plan-memory, train or export"},
      {"validate m --memory-budget 1MiB", "add --runtime tflite-micro"},
      {"validate m -o report.xml", "goes to stdout"},
      {"train m --resume run.ckpt", "--resume takes no value"},
      {"train m --output out.circle", "--output names a tensor"},
      {"predict m photo.jpg", "data goes after --data"},
      {"trian m", "did you mean train?"},
      {"train m", "needs -o"},
      {"train m -o out.onnx", "out.onnx"},
      {"train m -o out.circle --input x=data --log data", "would overwrite"},
      {"predict m -o out.txt", ".npy"},
      {"predict m -o a=out.npy -o b=out.npy", "a file of its own"},
      {"inspect", "needs a MODEL"},
      {"inspect a b", "one MODEL"},
      {"inspect m --train-last 1", "--backward"},
      {"inspect m --nodes", "--backward"},
  };
  for (const auto& [line, cause] : cases) {
    CAPTURE(line, usage_error(line));
    CHECK(usage_error(line).find(cause) != std::string::npos);
  }
}

TEST_CASE("names stay text") {
  CHECK(printable("a\x1b[2J\n\xff") == R"(a\x1b[2J\x0a\xff)");
  CHECK(printable("\xc2\x9b") == R"(\xc2\x9b)");
  // A line separator, a direction override, a non-character that XML forbids, a surrogate, and a character cut short.
  CHECK(printable("\xe2\x80\xa8\xe2\x80\xae\xef\xbf\xbf") == R"(\xe2\x80\xa8\xe2\x80\xae\xef\xbf\xbf)");
  CHECK(printable("\xed\xa0\x80\xe6\xa8") == R"(\xed\xa0\x80\xe6\xa8)");
  CHECK(printable("é模型") == "é模型");
  CHECK(printable_message("a\nb") == "a\n    b");
  CHECK(display_width("e\u0301模型") == 5);
  CHECK(shorten("model/dense/bias", 9) == "mod...ias");
  CHECK(shorten("模型模型模型", 9) == "模...型");
  CHECK(document({{"name", "\"\n\xff"}, {"absent", Json()}, {"losses", std::vector{0.1, std::nan("")}}}) ==
        "{\"schema_version\":1,\"name\":\"\\\"\\n\uFFFD\",\"losses\":[0.1,null]}\n");
}

TEST_CASE("tables and the progress bar fit the terminal") {
  Table table({{"", Table::Number}, {"", Table::Elastic}, {"Unused"}, {""}});
  table.add({"1", "model/dense/kernel", "", "INT8"});
  table.add({"100", "模型", "", "BOOL"});
  CHECK(table.render(24) == "    1  mode...rnel  INT8\n  100  模型         BOOL\n");
  Table options({{"", Table::Label}, {"", Table::Wrapped}});
  options.add({"DEPTHWISE_CONV_2D", "SAME stride=2x2 RELU"});
  CHECK(options.render(36) == "  DEPTHWISE_CONV_2D  SAME stride=2x2\n                     RELU\n");
  for (const int width : {1, 40, 80, 200}) CHECK(std::ssize(progress_line({1, 5, 1, 0.5, 1e6, 100}, width)) < width);
}

TEST_CASE("quantities are rounded for reading") {
  CHECK(grouped(-123456) == "-123,456");
  CHECK(size_text(1023) == "1023 B");
  CHECK(size_text(1024 * 1024 - 1) == "1.00 MiB");
  CHECK(duration_text(59.97) == "1m00s");
  CHECK(loss_text(2.5e-6) == "2.500e-06");
}

TEST_CASE("the generated docs are up to date") {
  for (const GeneratedPage& page : generated_docs(CIRCLET_SOURCE)) {
    INFO(page.path << " is stale: build the generated-docs target");
    std::ifstream file(page.path);
    const bool is_current = std::string(std::istreambuf_iterator<char>(file), {}) == page.text;
    CHECK(is_current);
  }
}

TEST_CASE("a generated section leaves the rest of its page alone") {
  const std::string begin = "above\n<!-- begin generated: t -->\n", end = "<!-- end generated: t -->\nbelow\n";
  CHECK(with_section({"page.md", begin + "old\n" + end}, "t", "new\n").text == begin + "new\n" + end);
  CHECK_THROWS(with_section({"page.md", begin}, "t", ""));
  CHECK_THROWS(with_section({"page.md", end + begin}, "t", ""));
}

}  // namespace circlet::app
