#include <fmt/core.h>

#include <array>
#include <random>
#include <set>

#include "data/labelled/mirrored_points.h"
#include "data/labelled/record_sorter.h"
#include "data_files.h"
#include "test_images.h"

namespace circlet::data_test {
namespace {

const Ports scene_input{port({1, 8, 8, 1})}, scene_output{port({1, 6, 10})};

Dataset open_boxes(const std::string& path, const DataContext& context = {}) {
  return Dataset({.path = path}, scene_input, scene_output, context);
}

std::string scene_png() { return png_file(filled_image(40, 20, {9})); }

// Each picture's objects as "class:left,top,right,bottom" in pixels, with "!" for a crowd.
std::string boxes_text(const Dataset& data) {
  std::string text;
  for (Index sample = 0; sample < data.size(); ++sample) {
    const PictureFacts picture = data.picture(sample);
    const auto width = static_cast<double>(picture.width), height = static_cast<double>(picture.height);
    for (const auto& [box, number, is_crowd] : data.objects(sample)) {
      text += fmt::format("{}:{:.0f},{:.0f},{:.0f},{:.0f}{} ", number, box.left * width, box.top * height,
                          box.right * width, box.bottom * height, is_crowd ? "!" : "");
    }
    text += '|';
  }
  return text;
}

std::string as_utf16(const std::string& ascii) {
  std::string text = "\xff\xfe";
  for (const char c : ascii) text += {c, '\0'};
  return text;
}

std::string coco_text(const std::string& images, const std::string& annotations,
                      const std::string& categories = R"({"id": 9, "name": "dog"}, {"id": 4, "name": "cat"})") {
  return fmt::format(R"({{"annotations": [{}], "images": [{}], "categories": [{}]}})", annotations, images, categories);
}

std::string voc_object(const std::string& name, const std::array<std::string, 4>& corners,
                       const std::string& more = "") {
  return fmt::format(
      "<object><name>{}</name>{}<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>",
      name, more, corners[0], corners[1], corners[2], corners[3]);
}

std::string voc_text(const std::string& objects) { return "<annotation>" + objects + "</annotation>"; }

const std::string two_scenes = "1:4,2,12,10 0:20,5,40,15 ||";
const std::string two_images = R"({"id": 7, "file_name": "b.png"}, {"id": 3, "file_name": "a.png"})";
const std::string two_annotations = R"({"image_id": 3, "category_id": 4, "bbox": [20, 5, 20, 10]},
                                       {"image_id": 3, "category_id": 9, "bbox": [4, 2, 8, 8]})";
const std::string two_rows = "0 0.75 0.5 0.5 0.5\n1 0.2 0.3 0.2 0.4\n";
const std::string voc_dog = voc_object("dog", {"5", "3", "12", "10"});
const std::string voc_cat = voc_object("cat", {"21", "6", "40", "15"});

void put_scenes(const Files& files, const std::string& folder) {
  files.put(folder + "/a.png", scene_png());
  files.put(folder + "/b.png", scene_png());
}

TEST_CASE("Boxes read alike from COCO, VOC and YOLO") {
  const Files files;
  for (const char* folder : {"coco", "voc/JPEGImages", "yolo/images"}) put_scenes(files, folder);
  files.put("coco/set.json", coco_text(two_images, two_annotations));
  files.put("voc/Annotations/a.xml", voc_text(voc_dog + voc_cat));
  files.put("yolo/labels/a.txt", two_rows);
  files.put("yolo/classes.txt", "cat\r\ndog\r\n\r\n");
  for (const char* name : {"/coco/set.json", "/voc", "/yolo"}) {
    const DataRequest request{.path = files.folder() + name};
    const Dataset data = open_boxes(*request.path);
    CHECK(boxes_text(data) == two_scenes);
    CHECK(data.class_names() == Names{"cat", "dog"});
    CHECK(find_classes(request).names == data.class_names());
    CHECK(labelling_of(request) == Labelling::Boxes);
    CHECK(data.target_kind(0) == TargetKind::None);
    CHECK(data.most_objects() == 2);
  }
  const Dataset coco = open_boxes(files.folder() + "/coco/set.json");
  CHECK(coco.category_ids() == std::vector<Index>{4, 9});
  CHECK(coco.picture(1).id == 7);
  const DataRequest plain{.path = files.folder() + "/coco"};
  CHECK(labelling_of(plain) == Labelling::Plain);
  CHECK(open_boxes(*plain.path, {.reads_targets = false}).picture(0).width == 40);
}

TEST_CASE("Boxes in COCO are read as tools write them") {
  const Files files;
  files.put("images/val2017/a.PNG", scene_png());
  files.put("images/val2017/b.png", scene_png());
  const std::string text = coco_text(
      R"({"id": "7", "file_name": "C:\\Users\\me\\b.png", "width": 0, "height": 0},
         {"id": 3.0, "file_name": "/elsewhere/a.png", "width": "80", "height": 40})",
      R"({"image_id": "3", "category_id": "4", "bbox": ["40", 10.0, 43, 20], "keypoints": [], "iscrowd": false,
          "segmentation": {"size": [1, 2], "counts": "x"}, "attributes": {"id": 5, "bbox": [1]}},
         {"image_id": 3, "category_id": 9, "segmentation": [[8, 4, 24, 10, 12, 20]]},
         {"image_id": 3, "category_id": 9, "bbox": [4, 2, 0, 8]})",
      R"({"id": 0, "name": "cat", "supercategory": "none"}, {"id": 4, "name": "cat", "supercategory": "cat"},
         {"id": 9, "name": "dog", "supercategory": "cat"})");
  for (const std::string& saved : {text, "\xef\xbb\xbf" + text, as_utf16(text)}) {
    const Dataset data = open_boxes(files.put("annotations/instances_val2017.json", saved));
    CHECK(boxes_text(data) == two_scenes);
    CHECK(data.category_ids() == std::vector<Index>{4, 9});
  }
  const std::string apart = files.put("far/away/set.json", text);
  check_refused([&] { open_boxes(apart); }, "give their folder with --images");
  CHECK(boxes_text(Dataset({.path = apart, .images = files.folder() + "/images/val2017"}, scene_input, {})) ==
        two_scenes);
}

TEST_CASE("Boxes in VOC are read as tools write them") {
  const Files files;
  files.put("a.PNG", scene_png());
  files.put("b.png", scene_png());
  const std::string part = "<part><name>head</name><bndbox><xmin>1</xmin></bndbox></part><difficult>1</difficult>";
  files.put("a.XML", as_utf16(voc_text("<filename>old name.jpg</filename>" + voc_cat + voc_cat +
                                       voc_object("\r\n dog ", {"5.0", " 3 ", "12,2", "10"}, part))));
  files.put("c.xml", voc_text("<filename>D:\\photos\\b.png</filename>" + voc_object("cat", {"0", "0", "41", "20"})));
  CHECK(boxes_text(open_boxes(files.folder())) == "1:4,2,12,10! 0:20,5,40,15 |0:0,0,40,20 |");
  files.put("ImageSets/Main/train.txt", "a\n");
  files.put("ImageSets/Main/val.txt", "b\nc\n");
  CHECK(boxes_text(open_boxes(files.folder(), {.purpose = DataPurpose::Validation})) == "0:0,0,40,20 |");
}

TEST_CASE("Boxes in YOLO are read as tools write them") {
  const Files files;
  put_scenes(files, "train/images");
  files.put("valid/images/c.png", scene_png());
  files.put("train/labels/a.txt",
            as_utf16("0.0\t0,755 0,5 0,51 0,5\r\n\r\n1 0.1 0.1 0.3 0.2 0.2 0.5\r\n1 0.1 0.1 0.3 0.2 0.2 0.5"));
  files.put("valid/labels/c.txt", "1, 0.5, 0.5, 1, 1\n");
  files.put("train.txt", "data/train/images/a.png\r\n.\\train\\images\\b.png\r\n");
  const std::string whole_dog = "1:0,0,40,20 |";
  CHECK(boxes_text(open_boxes(files.folder())) == two_scenes);
  CHECK(find_classes({.path = files.folder()}).count == 2);
  CHECK(open_boxes(files.folder()).class_names().empty());
  for (const char* yaml :
       {"train: ../train/images\nval: ../valid/images\nnc: 2\nnames: ['cat', 'dog']\n",
        "path: /content/set\ntrain: [train.txt]\nval: valid\\images\ntest:\nnames:\n  1: dog\n  0: cat\n"}) {
    const std::string path = files.put("data.yaml", yaml);
    CHECK(boxes_text(open_boxes(path)) == two_scenes);
    CHECK(boxes_text(open_boxes(files.folder(), {.purpose = DataPurpose::Evaluation})) == whole_dog);
    CHECK(boxes_text(open_boxes(path, {.purpose = DataPurpose::Validation})) == whole_dog);
    CHECK(open_boxes(files.folder() + "/valid").class_names() == Names{"cat", "dog"});
  }
  const auto refused = [&](const std::string& yaml, const std::string& words) {
    check_refused([&] { open_boxes(files.put("data.yaml", yaml)); }, words);
  };
  refused("train: train/images\nnc: 3\nnames: [a, b]", "nc is 3, and names has 2");
  refused("train: other/images\nnames: [a, b]", "line 1: other/images is not found");
  refused("train: train/images\nnames: [a, b", "expected YAML");
}

TEST_CASE("Boxes follow a picture that its EXIF data turns") {
  const Files files;
  files.put("a.jpg", jpeg_file(filled_image(40, 20, {9}), false, 6));
  const auto boxes = [&](const std::string& size, const std::string& bbox) {
    const std::string text = coco_text(R"({"id": 1, "file_name": "a.jpg", )" + size + "}",
                                       R"({"image_id": 1, "category_id": 4, "bbox": )" + bbox + "}");
    return boxes_text(open_boxes(files.put("set.json", text)));
  };
  CHECK(boxes(R"("width": 20, "height": 40)", "[10, 30, 8, 6]") == "0:10,30,18,36 |");
  CHECK(boxes(R"("width": 40, "height": 20)", "[30, 2, 6, 8]") == "0:10,30,18,36 |");
  CHECK(boxes(R"("width": 40, "height": 20)", "[10, 30, 8, 6]") == "0:10,30,18,36 |");
  check_refused([&] { boxes(R"("width": 40, "height": 40)", "[1, 1, 8, 6]"); }, "the labels are for 40 by 40");
}

TEST_CASE("Boxes that are bad are all named in one run, and stop no prediction") {
  const Files files;
  for (const char* name : {"a", "b", "c"}) files.put(fmt::format("yolo/images/{}.png", name), scene_png());
  files.put("yolo/labels/a.txt", "0 60 40 30 25\n");
  files.put("yolo/labels/b.txt", "0 0.5 0.5 0.1 0.1\n2 0.5 0.5 0.1 0.1\n");
  files.put("yolo/labels/c.txt", "0 0.5 0.5 0.1\n");
  files.put("yolo/labels/gone.txt", two_rows);
  CHECK(open_boxes(files.folder() + "/yolo", {.reads_targets = false}).size() == 3);
  files.put("yolo/images/cut.png", scene_png().substr(0, 50));
  const std::string yolo = refusal_of([&] { open_boxes(files.folder() + "/yolo", {.detector_classes = 2}); });
  for (const char* words : {"5 files", "a.txt: line 1: expected coordinates from 0 to 1, found 60", "c.txt", "gone.txt",
                            "b.txt: line 2: expected a class from 0 to 1", "cut.png"}) {
    check_holds(yolo, words);
  }

  put_scenes(files, "voc");
  files.put("voc/a.xml", voc_text(voc_object("cat", {"9", "1", "3", "5"})));
  files.put("voc/b.xml", "<annotation>\n<object>");
  files.put("voc/c.xml", voc_text("<filename>c.png</filename>"));
  const std::string voc = refusal_of([&] { open_boxes(files.folder() + "/voc"); });
  for (const char* words : {"a.xml: object 1: the box is inverted", "b.xml: line 2", "c.png is not found"}) {
    check_holds(voc, words);
  }

  const std::string text = coco_text(two_images + R"(, {"id": 8, "file_name": "gone.png"})",
                                     R"({"image_id": 3, "category_id": 5, "bbox": [1, 1, 2, 2]},
                                        {"image_id": 3, "category_id": 4, "bbox": [9, 1, -2, 2]},
                                        {"image_id": 5, "category_id": 4, "bbox": [1, 1, 2, 2]},
                                        {"image_id": 7, "category_id": 4, "bbox": [90, 1, 2, 2]},
                                        {"image_id": 7, "category_id": 4, "bbox": [1, null, 2, 2]})");
  const std::string coco = refusal_of([&] { open_boxes(files.put("voc/set.json", text)); });
  for (const char* words : {"[0]: no category has the id 5", "[1]: the box is inverted", "[2]: no image has the id 5",
                            "[3]: the box lies far beyond", "[4]: expected a bbox", "gone.png"}) {
    check_holds(coco, words);
  }
  check_refused([&] { open_boxes(files.put("set.json", text.substr(0, text.size() - 9))); }, "set.json: expected JSON");
  check_refused([&] { open_boxes(files.put("set.json", "[{}]")); }, "export the labels as COCO");
}

TEST_CASE("Boxes take the model's numbers for their classes") {
  const Files files;
  put_scenes(files, ".");
  const std::string path = files.put("set.json", coco_text(two_images, two_annotations));
  const Dataset data = open_boxes(path, {.stored = {.class_names = {"dog", "ant", "cat"}}, .detector_classes = 3});
  CHECK(boxes_text(data) == "0:4,2,12,10 2:20,5,40,15 ||");
  CHECK(data.category_ids() == std::vector<Index>{9, 1, 4});
  DataContext other{.stored = {.class_names = {"ant", "cat"}}, .detector_classes = 2};
  check_refused([&] { open_boxes(path, other); }, "found 'dog'");
  check_refused([&] { open_boxes(path, {.detector_classes = 1}); }, "the model has 1 classes, and the data 2");
  other.reads_targets = false;
  CHECK(open_boxes(path, other).class_names() == Names{"ant", "cat"});

  put_scenes(files, "yolo");
  files.put("yolo/a.txt", two_rows);
  const DataRequest numbered{.path = files.folder() + "/yolo", .class_names = "cat,dog"};
  const DataContext reversed{.stored = {.class_names = {"dog", "cat"}}, .detector_classes = 2};
  CHECK(boxes_text(Dataset(numbered, scene_input, scene_output, reversed)) == "0:4,2,12,10 1:20,5,40,15 ||");
  CHECK(Dataset(numbered, scene_input, scene_output, {.detector_classes = 2}).class_names() == Names{"cat", "dog"});

  const std::uint32_t before = open_boxes(path).checksum();
  std::string moved = two_annotations;
  files.put("set.json", coco_text(two_images, moved.replace(moved.find("[4, 2"), 2, "[5")));
  CHECK(open_boxes(path).checksum() != before);
}

TEST_CASE("Boxes of digits go by their names too") {
  const Files files;
  put_scenes(files, ".");
  const std::string categories = R"({"id": 9, "name": "0"}, {"id": 4, "name": "2"})";
  const std::string path = files.put("set.json", coco_text(two_images, two_annotations, categories));
  const Dataset data = open_boxes(path, {.stored = {.class_names = {"0", "1", "2"}}, .detector_classes = 3});
  CHECK(boxes_text(data) == "0:4,2,12,10 2:20,5,40,15 ||");
  CHECK(data.class_names() == Names{"0", "1", "2"});
}

TEST_CASE("Boxes move with their picture") {
  const Files files;
  TestImage image = filled_image(16, 16, {0});
  for (int y = 4; y < 8; ++y) std::fill_n(image.bytes.begin() + 16 * y + 3, 3, 255);
  files.put("a.png", png_file(image));
  files.put("a.xml", voc_text(voc_object("cat", {"4", "5", "6", "8"})));
  const Dataset data({.path = files.folder()}, Ports{port({1, 16, 16, 1})}, scene_output);
  std::set<Floats> seen;
  for (int epoch = 0; epoch < 12; ++epoch) {
    const EpochAugmentation moves{{true, true}, 1, epoch};
    const Floats pixels = input(data, 0, 256, moves);
    const auto first = std::ranges::find(pixels, 255) - pixels.begin();
    const auto x = static_cast<float>(first % 16), y = static_cast<float>(first - first % 16) / 16;
    Floats rows(12);
    data.read_part(target_part::objects, 0, rows, moves);
    CHECK(rows == Floats{x / 16, y / 16, (x + 3) / 16, (y + 4) / 16, 0, 0, 0, 0, 0, 0, -1, 0});
    seen.insert(rows);
  }
  CHECK(seen.size() > 6);
}

TEST_CASE("Keypoints make a crop of each object") {
  const Files files;
  std::string images, annotations;
  for (int i = 0; i < 4; ++i) {
    files.put(fmt::format("{}.png", i), png_file(filled_image(40, 20, {200})));
    images += fmt::format(R"({}{{"id": {}, "file_name": "{}.png"}})", i > 0 ? "," : "", i, i);
    for (const int x : {0, 20}) {
      annotations += fmt::format(R"({}{{"image_id": {}, "category_id": 1, "bbox": [{}, 8, 8, 4],
                                        "keypoints": [{}, 10, 2, 33, 3, 0]}})",
                                 i + x > 0 ? "," : "", i, x, x + 1);
    }
  }
  const std::string categories = R"({"id": 1, "name": "face", "keypoints": ["left_eye", "right_eye"]})";
  const DataRequest request{.path = files.put("set.json", coco_text(images, annotations, categories))};
  const Dataset data(request, Ports{port({1, 10, 10, 1})}, scene_output);
  CHECK(labelling_of(request) == Labelling::Keypoints);
  REQUIRE(data.size() == 8);
  REQUIRE(data.keypoints() == 2);
  CHECK(data.picture(0).crop.left == Approx(-1.0 / 40));
  const Floats pixels = input(data, 0, 100);
  CHECK(Floats(pixels.begin(), pixels.begin() + 3) == Floats{0, 200, 200});

  Floats points(6);
  std::set<std::string> seen;
  for (int epoch = 0; epoch < 8; ++epoch) {
    data.read_part(target_part::points, 1, points, {{.flip = true}, 1, epoch});
    std::string text;
    for (const float value : points) text += fmt::format("{:.2g} ", value);
    seen.insert(text);
  }
  CHECK(seen == std::set<std::string>{"0.2 0.5 1 0 0 0 ", "0 0 0 0.8 0.5 1 "});

  const auto [kept, held_out] = data.split(0.25, 3);
  REQUIRE(held_out.size() == 2);
  CHECK(held_out.sample_name(0) == held_out.sample_name(1));
  CHECK(open_boxes(*request.path, {.detector_classes = 1}).size() == 4);
}

TEST_CASE("Keypoints' crops are cut from the upright picture") {
  const Files files;
  TestImage image = filled_image(12, 10, {0});
  std::iota(image.bytes.begin(), image.bytes.end(), 0);
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const Index width = orientation < 5 ? 12 : 10;
    const Ports upright{port({1, 120 / width, width, 1})};
    const std::string picture = files.put("a.png", png_file(image, {.orientation = orientation}));
    const Floats whole = input(Dataset({.path = picture}, upright, {}), 0, 120);
    const std::string text =
        coco_text(R"({"id": 1, "file_name": "a.png"})",
                  R"({"image_id": 1, "category_id": 4, "bbox": [1.5, 3.5, 4, 4], "keypoints": [2, 4, 2]})");
    const Floats crop = input(Dataset({.path = files.put("set.json", text)}, Ports{port({1, 5, 5, 1})}, {}), 0, 25);
    Floats expected;
    for (Index i = 0; i < 25; ++i) expected.push_back(whole[(3 + i / 5) * width + 1 + i % 5]);
    CHECK(crop == expected);
  }
}

TEST_CASE("Keypoints change sides by their names") {
  CHECK(mirrored_points({"nose", "RightEye", "LeftEye", "l_heel", "r_heel", "ear.R", "ear.L", "lower_lip", "", ""}) ==
        std::vector<Index>{0, 2, 1, 4, 3, 6, 5, 7, 8, 9});
}

TEST_CASE("Records are sorted across runs, and equal ones keep their order") {
  struct Record {
    Index key = 0, number = 0;
  };
  RecordSorter<Record, 7> sorter("records");
  std::vector<std::pair<Index, Index>> expected, found;
  std::mt19937 random(1);
  for (Index number = 0; number < 100; ++number) {
    expected.emplace_back(random() % 20, number);
    sorter.add({expected.back().first, number});
  }
  std::ranges::sort(expected);
  for (sorter.sort(); !sorter.empty();) {
    const Record record = sorter.take();
    found.emplace_back(record.key, record.number);
  }
  CHECK(found == expected);
}

}  // namespace
}  // namespace circlet::data_test
