// What predict, eval and train make of boxes, keypoints and masks. cnn.tflite serves as each kind of model: its pooled
// features as a grid of seven classes or as a mask, and its four logits as two points.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "catch.h"
#include "data/images/image_file.h"
#include "scratch.h"

namespace circlet::end_to_end {
namespace {

const std::string as_grid = " cnn.tflite --output 11 --rescale 1/255 ";
const std::string as_mask = " cnn.tflite --output 10 --rescale 1/255 ";

struct Located : Scratch {
  // Two pictures of one pixel, with these annotations and the categories 10, 20 and so on.
  void write_coco(const std::string& annotations, int classes) const {
    std::string categories;
    for (int index = 1; index <= classes; ++index) {
      categories += fmt::format(R"({}{{"id": {}0, "name": "c{}"}})", index > 1 ? "," : "", index, index);
    }
    write_pictures("set", {"."}, 2);
    write("set/labels.json",
          fmt::format(R"({{"images": [{{"id": 7, "file_name": "0.png"}}, {{"id": 9, "file_name": "1.png"}}],
                                             "categories": [{}], "annotations": [{}]}})",
                      categories, annotations));
  }

  // Two objects in the first picture, whose crop is 1 or 0.5 pixels wide. Also writes points.tflite.
  void write_keypoints(const std::string& first, const std::string& second) const {
    write_coco(
        fmt::format(R"({{"id": 1, "image_id": 7, "category_id": 10, "bbox": [0.1, 0.1, 0.8, 0.8], "keypoints": [{}]}},
                              {{"id": 2, "image_id": 7, "category_id": 10, "bbox": [0.3, 0.3, 0.4, 0.4], "keypoints": [{}]}})",
                    first, second),
        1);
    text("export cnn.tflite --output 13 -o points.tflite");
  }

  std::set<std::string> drawn() const {
    std::set<std::string> names;
    for (const auto& file : std::filesystem::directory_iterator(path("drawn"))) names.insert(file.path().filename());
    return names;
  }
};

}  // namespace

TEST_CASE_METHOD(Located, "located: every report of objects has the same rows") {
  write_coco(R"({"id": 1, "image_id": 9, "category_id": 30, "bbox": [0, 0, 1, 1]})", 7);
  const std::string data = as_grid + "--data set/labels.json ";
  const Document found = json("predict --threshold 0 -o out.json -o out.csv -o out.npy" + data);
  const Document results(read("out.json"));
  const Floats scores = found.column("/predictions", "score");
  REQUIRE(!scores.empty());
  CHECK(read_npy("out.npy").shape == Shape{2, 4, 4, 8});
  CHECK(split(read("out.csv"), '\n').size() == scores.size() + 1);
  CHECK(split(text("predict --threshold 0" + data), '\n').size() == scores.size() + 1);
  for (std::size_t row = 0; row < scores.size(); ++row) {
    const std::string own = fmt::format("/predictions/{}/", row), result = fmt::format("/{}/", row);
    CHECK(results.number(result + "image_id") == (found.text(own + "file").ends_with("0.png") ? 7 : 9));
    CHECK(results.number(result + "category_id") == 10 * (found.number(own + "class_index") + 1));
    CHECK(results.text(result + "bbox/2") == found.text(own + "box/2"));
  }
  CHECK(json("predict --threshold 0 --top 1" + data).column("/predictions", "sample") == Floats{0, 1});

  const Document scored = json("eval" + data);
  CHECK(scored.number("/objects") == 1);
  CHECK(scored.text("/classes/2/name") == "c3");
  CHECK(contains(text("eval" + data), "2 pictures with 1 object: precision"));

  const std::string labels = read("set/labels.json");
  write("copy.json", labels);
  CHECK(run("predict -o copy.json" + data).status == 2);
  CHECK(read("copy.json") == labels);
}

TEST_CASE_METHOD(Located, "located: drawings keep apart, and replace only drawings") {
  write_pictures("photos", {"a", "b"}, 2);
  write("photos/b/0-2.jpg", png_pixel_of_200);
  const std::string draw = "predict" + as_mask + "--data photos --draw ";
  text(draw + "drawn");
  const std::set<std::string> names{"0.png", "0-2.jpg", "0-3.png", "1.png", "1-2.png"};
  CHECK(drawn() == names);
  for (const std::string& name : names) CHECK(ImageFile(path("drawn/" + name)).size().width == 480);
  text(draw + "drawn");
  CHECK(drawn() == names);

  write("drawn/1.png", png_pixel_of_200);
  for (const std::string folder : {"drawn", "photos/a"}) {
    CHECK(run(draw + folder).status == 2);
    CHECK(read(folder + "/1.png") == png_pixel_of_200);
  }
  CHECK(contains(run("predict cnn.tflite --data photos --draw other").err, "drawing needs a detector"));
  CHECK(!files().contains("other"));
}

TEST_CASE_METHOD(Located, "located: eval's distance is that of predict's points, in crops") {
  write_keypoints("0.2, 0.7, 2, 0, 0, 0", "0.4, 0.5, 1, 0.6, 0.3, 2");
  const std::string model = " points.tflite --data set/labels.json --rescale 1/255";
  const Document found = json("predict --draw drawn" + model);
  const auto distance = [&](int sample, int point, double x, double y) {
    const std::string at = fmt::format("/predictions/{}/points/{}/", sample, point);
    return std::hypot(found.number(at + "0") - x, found.number(at + "1") - y);
  };
  const double total = distance(0, 0, 0.2, 0.7) + 2 * (distance(1, 0, 0.4, 0.5) + distance(1, 1, 0.6, 0.3));
  const Document scored = json("eval" + model);
  CHECK(scored.number("/points") == 3);
  CHECK(scored.number("/mean_distance") == Approx(total / 3).margin(2e-3));
  CHECK(drawn() == std::set<std::string>{"0.png"});
}

TEST_CASE_METHOD(Located, "located: a model learns keypoints, also another number of them, and remembers") {
  const bool has_more = GENERATE(false, true);
  const std::string points = std::string("0.4, 0.5, 2, 0.6, 0.3, 2") + (has_more ? ", 0.5, 0.7, 2" : "");
  write_keypoints(points, points);
  const std::string train =
      "train points.tflite --data set/labels.json --rescale 1/255 --lr 0.03 --epochs 60 -o out.tflite";
  if (has_more) CHECK(contains(run(train).err, "--new-head"));
  if (has_more) CHECK(contains(run(train + " --add-classes").err, "--add-classes does not apply to keypoints"));
  const auto trained = run(train + (has_more ? " --new-head" : ""));
  REQUIRE(trained.status == 0);
  CHECK(!contains(trained.out + trained.err, "Classes:"));
  CHECK(!contains(read("out.tflite"), "labels.txt"));
  CHECK(json("eval out.tflite --data set/labels.json").number("/mean_distance") < 0.12);
  const Document found = json("predict out.tflite --data set/1.png");
  CHECK(found.has("/predictions/0/points/1/0"));
  CHECK(found.has("/predictions/0/points/2/0") == has_more);
  text("export out.tflite --quantize float16 --data set/1.png --rescale 1/255 -o half.tflite");
  CHECK(json("predict half.tflite --data set/1.png").has("/predictions/0/points/1/0"));

  write_coco(R"({"id": 1, "image_id": 9, "category_id": 10, "bbox": [0, 0, 1, 1]})", 1);
  CHECK(contains(run("eval out.tflite --data set/labels.json").err, "keypoints, and the data has boxes alone"));
  CHECK(contains(run("eval cnn.tflite --data set/labels.json").err, "A classifier takes a folder"));
}

TEST_CASE_METHOD(Located, "located: a classifier predicts its own classes, whatever the labels say") {
  write_pictures("photos", {"."}, 3);
  const std::string predict = "predict cnn.tflite --rescale 1/255 --data ";
  const std::string plain = text(predict + "photos");
  write("photos/1.xml", "<annotation></annotation>");
  CHECK(text(predict + "photos") == plain);

  write_coco(R"({"id": 1, "image_id": 7, "category_id": 10, "bbox": [0, 0, 1, 1], "keypoints": [0.5, 0.5, 2]})", 4);
  CHECK(!json(predict + "set/labels.json").text("/predictions/0/class").starts_with('c'));
}

TEST_CASE_METHOD(Located, "located: results keep the ids that are strings") {
  write_pictures("set", {"."}, 3);
  write("set/labels.json", R"({"annotations": [], "categories": [{"id": 1, "name": "c"}], "images": [
      {"id": "a \"b", "file_name": "0.png"}, {"id": "007", "file_name": "1.png"}, {"id": 9, "file_name": "2.png"}]})");
  text("predict --threshold 0 --top 1 -o out.json" + as_grid + "--data set/labels.json");
  const Document results(read("out.json"));
  CHECK(results.text("/0/image_id") == "a \"b");
  CHECK(results.text("/1/image_id") == "007");
  CHECK(results.number("/2/image_id") == 9);
}

TEST_CASE_METHOD(Located, "located: an empty VOC file is named, with a hint for label files") {
  write_pictures("set", {"."}, 2);
  write("set/0.xml", "");
  const auto failed = run("eval --json" + as_grid + "--data set");
  CHECK(contains(failed.err, "0.xml"));
  CHECK(contains(failed.err, "label files"));
  CHECK(contains(Document(failed.out).text("/error/hint"), "label files"));
  CHECK(contains(run("train --new-head -o out.tflite" + as_grid + "--data set").err, "0.xml"));
}

}  // namespace circlet::end_to_end
