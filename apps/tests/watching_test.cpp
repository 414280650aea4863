// What a run leaves to watch and to judge it by: times in the log, TensorBoard's events, and the page's samples.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <protozero/pbf_reader.hpp>

#include "catch.h"
#include "data_sets.h"
#include "render/escape.h"

namespace circlet::end_to_end {
namespace {

struct BoardEvents {
  Index first_step = -1;
  std::map<std::string, std::map<Index, float>> figures;  // by tag and step
};

void add_board_figures(protozero::pbf_reader summary, Index step, BoardEvents& events) {
  while (summary.next(1)) {
    protozero::pbf_reader value = summary.get_message();
    REQUIRE(value.next(1));
    const std::string tag = value.get_string();
    REQUIRE(value.next(2));
    events.figures[tag][step] = value.get_float();
  }
}

BoardEvents board_events_in(std::string_view file) {
  BoardEvents events;
  while (!file.empty()) {
    std::uint64_t size = 0;
    REQUIRE(file.size() >= 16);
    std::memcpy(&size, file.data(), sizeof size);
    REQUIRE(file.size() >= size + 16);
    protozero::pbf_reader event(file.data() + 12, size);
    REQUIRE(event.next(2));
    const Index step = event.get_int64();
    REQUIRE(event.next());
    if (event.tag() == 7) events.first_step = step;
    if (event.tag() == 5) add_board_figures(event.get_message(), step, events);
    file.remove_prefix(size + 16);
  }
  return events;
}

struct Watching : Training {
  std::vector<std::string> event_files() const {
    std::set<std::string> names;
    for (const auto& file : std::filesystem::directory_iterator(path("runs/a")))
      names.insert(std::filesystem::path("runs/a") / file.path().filename());
    return {names.begin(), names.end()};
  }

  std::string page_of(const std::string& arguments) const {
    train(arguments + " --lr 0.001 --epochs 1 --report page.html");
    return read("page.html");
  }
};

Index count_in_page(std::string_view page, std::string_view part) {
  Index count = 0;
  for (std::size_t at = page.find(part); at != std::string_view::npos; at = page.find(part, at + 1)) ++count;
  return count;
}

constexpr std::string_view embedded_jpeg = "src=\"data:image/jpeg;base64,/9j/";

}  // namespace

TEST_CASE_METHOD(Watching, "watching: each event of the log has its time") {
  const auto before = static_cast<double>(std::time(nullptr));
  train(mlp + "--lr 0.01 --epochs 2 --log log.jsonl");
  const auto after = static_cast<double>(std::time(nullptr));
  double elapsed = 0;
  for (const std::string& line : split(read("log.jsonl"), '\n')) {
    const Document event(line);
    CHECK(event.number("/time") >= before);
    CHECK(event.number("/time") < after + 2);
    CHECK(event.number("/elapsed") >= elapsed);
    elapsed = event.number("/elapsed");
  }
  CHECK(elapsed > 0);
}

TEST_CASE_METHOD(Watching, "watching: TensorBoard gets the curves, and a resumed run goes on with them") {
  const std::string job =
      cnn + "--lr 0.01 --batch-size 8 --val-split 0.3 --checkpoint run.ckpt --resume --tensorboard runs/a";
  train(job + " --epochs 1");
  const Document report = train(job + " --epochs 2");
  const std::vector<std::string> names = event_files();
  REQUIRE(names.size() == 2);
  for (const Index epoch : {0, 1}) {
    CHECK(contains(names[epoch], "tfevents"));
    const std::string file = read(names[epoch]);
    // The first event's length with its checksum, as TensorBoard's own writer gives them.
    CHECK(file.starts_with(std::string_view("\x1a\0\0\0\0\0\0\0\x12\x9b\xd8\x2d", 12)));
    const BoardEvents events = board_events_in(file);
    CHECK(events.first_step == 2 * epoch + 1);
    CHECK(events.figures.at("step/loss").size() == 2);
    CHECK(events.figures.at("step/lr").at(2 * epoch + 1) == 0.01F);
    for (const char* key : {"loss", "accuracy", "val_loss", "val_accuracy"}) {
      CHECK(events.figures.at(fmt::format("epoch/{}", key)).at(2 * epoch + 2) ==
            Approx(report.column("/epochs", key)[epoch]));
    }
  }
  CHECK(contains(run("train -o no.tflite --lr 0.01 --tensorboard mlp_x.npy/runs" + mlp).err,
                 "cannot write into the folder"));
}

TEST_CASE_METHOD(Watching, "watching: the page has a picture of each mistake") {
  const std::string page = page_of(cnn);
  const Floats said = json("predict out.tflite --input cnn_x.npy").column("/predictions", "class_index");
  const Floats labels = read_npy("cnn_y.npy").values;
  Index wrong = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    const std::string caption =
        fmt::format(R"(<b>{}</b> taken for <b class="wrong">{}</b><span class="note">sample {}<)", labels[sample],
                    said[sample], sample);
    CHECK(contains(page, caption) == (said[sample] != labels[sample]));
    wrong += said[sample] != labels[sample] ? 1 : 0;
  }
  CHECK(wrong > 0);
  CHECK(count_in_page(page, embedded_jpeg) == wrong);
}

TEST_CASE_METHOD(Watching, "watching: the page sets values beside their targets, the worst first") {
  const std::string page = page_of(mlp + "--loss mse");
  text("predict out.tflite --input mlp_x.npy -o out.npy");
  const Floats said = read_npy("out.npy").values, targets = read_npy("mlp_y.npy").values;
  const std::size_t start = page.find("{\"curves\"");
  const Document data(page.substr(start, page.find("</script>", start) - start));
  Floats errors(samples);
  for (Index at = 0; at < 2 * samples; ++at) {
    CHECK(data.number(fmt::format("/values/{}/actual/{}", at % 2, at / 2)) == targets[at]);
    CHECK(data.number(fmt::format("/values/{}/predicted/{}", at % 2, at / 2)) == Approx(said[at]).margin(rounding));
    errors[at / 2] += std::abs(said[at] - targets[at]);
  }
  CHECK(
      contains(page, fmt::format("</th></tr>\n<tr><td>sample {}<", std::ranges::max_element(errors) - errors.begin())));
}

TEST_CASE_METHOD(Watching, "watching: the page shows boxes and masks as labelled and as predicted") {
  write_labelled_boxes("labelled", 3);
  const std::string boxes = page_of("detector.tflite --data labelled --rescale 1/255");
  CHECK(count_in_page(boxes, embedded_jpeg) == 6);
  CHECK(boxes.find("images/2.png") < boxes.find("images/0.png"));  // it has the most objects to miss

  write_npy("masks.npy", {{samples, 8, 8}, Floats(samples * 64, 1)});
  const std::string masks = page_of("cnn.tflite --output 10 --input cnn_x.npy --target masks.npy");
  CHECK(count_in_page(masks, embedded_jpeg) == 16);
  CHECK(count_in_page(masks, "of the pixels are wrong") == 8);
}

TEST_CASE("watching: base64 pads its last group") {
  CHECK(app::base64_text("").empty());
  CHECK(app::base64_text("\xff") == "/w==");
  CHECK(app::base64_text("fo") == "Zm8=");
  CHECK(app::base64_text("foobar") == "Zm9vYmFy");
}

}  // namespace circlet::end_to_end
