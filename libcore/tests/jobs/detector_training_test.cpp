// Each kind of detector is recognized, and learns boxes from a labelled folder.
#include <algorithm>
#include <cmath>
#include <random>

#include "catch.h"
#include "data/data_files.h"
#include "data/test_images.h"
#include "edit/detector_layers.h"
#include "edit/find_detector.h"
#include "jobs/export/export.h"
#include "jobs/train/train.h"
#include "support/model_builder.h"

namespace circlet::data_test {
namespace {

// For pictures of 16x16 and two classes, with a grid of 4x4 and one of 2x2.
struct TinyDetectors {
  static constexpr Index side = 16, classes = 2, places = 20;

  TinyDetectors() {
    grids[0] = net.op("RELU", {convolved(net.input({1, side, side, 3}), 8, 4)});
    grids[1] = net.op("RELU", {convolved(grids[0], 8, 2)});
  }

  int convolved(int x, Index units, Index size = 1) {
    const Index depth = net.tensor(x).shape[3];
    std::normal_distribution<double> weight(0, 1 / std::sqrt(depth * size * size));
    const int filter =
        net.constant(test::tabulate({units, size, size, depth}, [&](const Shape&) { return weight(random); }));
    return net.op("CONV_2D", {x, filter, net.constant(test::filled({units}))},
                  {"Conv2DOptions", {{"stride_w", size}, {"stride_h", size}}});
  }
  int reshaped(int x, const Shape& shape) { return net.op("RESHAPE", {x, net.indexes(shape)}); }
  int transposed(int x) { return net.op("TRANSPOSE", {x, net.indexes({0, 2, 1})}); }
  int joined_along(Index axis, const std::vector<int>& parts) {
    return net.op("CONCATENATION", parts, {"ConcatenationOptions", {{"axis", axis}}});
  }
  int softmax(int x) { return net.op("SOFTMAX", {x}, {"SoftmaxOptions", {{"beta", 1.0}}}); }
  // [1, places, numbers]
  int predicted(Index numbers) {
    return joined_along(1, {reshaped(convolved(grids[0], numbers), {1, 16, numbers}),
                            reshaped(convolved(grids[1], numbers), {1, 4, numbers})});
  }

  static test::NdArray anchors() {
    return test::tabulate({places, 4}, [](const Shape& at) {
      const Index cells = at[0] < 16 ? 4 : 2, cell = at[0] % 16, line = at[1] == 0 ? cell / cells : cell % cells;
      return (at[1] < 2 ? static_cast<double>(line) + 0.5 : 1.5) / static_cast<double>(cells);
    });
  }

  void end_as_ssd(bool has_softmax) {
    const int boxes = predicted(4), logits = predicted(1 + classes);
    Options options{"map", {{"num_classes", classes}, {"max_detections", Index{5}}, {"nms_iou_threshold", 0.5}}};
    options.fields.push_back({"max_classes_per_detection", Index{1}});
    for (const char* name : {"y_scale", "x_scale", "h_scale", "w_scale"}) options.fields.push_back({name, 4.0});
    const std::vector<int> results = net.op_with_outputs(
        "TFLite_Detection_PostProcess",
        {boxes, has_softmax ? softmax(logits) : net.op("LOGISTIC", {logits}), net.constant(anchors())}, options,
        std::vector<test::OutputSpec>(4));
    for (const int result : {2, 0, 3, 1}) net.output(results[result]);
  }

  void end_with_scores_and_boxes() {
    net.output(predicted(classes));
    net.output(predicted(6));
    const std::vector<double> numbers = anchors().values;
    settings.run.detector.anchors = files.add(npy({places, 4}, {numbers.begin(), numbers.end()}));
  }

  // Each of a box's numbers is the mean of three bins, plus its cell's.
  void end_as_yolo(double whole) {
    bins = net.constant({{1, 1, 1, 3}, {-0.25, 0, 0.25}});
    const int means = net.op("CONV_2D", {softmax(reshaped(predicted(12), {1, places, 4, 3})), bins, -1},
                             {"Conv2DOptions", {{"stride_w", 1}, {"stride_h", 1}}});
    const test::NdArray cells =
        test::tabulate({1, 4, places}, [](const Shape& at) { return anchors()[{at[2], at[1] ^ 1}]; });
    const int boxes = net.op("ADD", {transposed(reshaped(means, {1, places, 4})), net.constant(cells)});
    net.output(joined_along(1, {net.op("MUL", {boxes, net.constant(test::filled({places}, whole))}),
                                net.op("LOGISTIC", {transposed(predicted(classes))})}));
  }

  void end_as(std::string_view kind) {
    if (kind.starts_with("ssd")) end_as_ssd(kind == "ssd with softmax");
    if (kind == "ssd with hard negatives") settings.run.loss = kernels::Loss::BinaryCrossEntropy;
    if (kind == "anchors") end_with_scores_and_boxes();
    if (kind == "grid") net.output(softmax(convolved(grids[0], 1 + classes)));
    if (kind.starts_with("yolo")) end_as_yolo(kind == "yolo" ? 1 : side);
  }

  // A red or a green square on black, or nothing.
  void write_scenes() {
    for (int scene = 0; scene < 10; ++scene) {
      TestImage picture = filled_image(side, side, {0, 0, 0});
      const int left = scene * 3 % 10, top = scene * 7 % 10, colour = scene % 2;
      for (int i = 0; scene > 0 && i < 36; ++i) picture.bytes[((top + i / 6) * side + left + i % 6) * 3 + colour] = 255;
      files.put(fmt::format("set/images/{}.png", scene), png_file(picture));
      files.put(fmt::format("set/labels/{}.txt", scene),
                scene == 0 ? "" : fmt::format("{} {} {} 0.375 0.375\n", colour, (left + 3) / 16.0, (top + 3) / 16.0));
    }
    settings.run.data.path = files.folder() + "/set";
    settings.run.data.preprocessing.rescale = Rescale{1.0 / 255};
    settings.batch_size = 4;
    settings.optimizer.learning_rate = 0.02;
  }

  std::optional<Detector> found(Labelling labelling = Labelling::Plain) {
    return find_detector(net.model(), main_entry(net.model()), settings.run.detector, labelling, ignore_warning);
  }

  TrainResult trained() {
    TrainObserver observer;
    return train(net.model(), settings, observer, ignore_warning);
  }

  static bool have_same_bytes(const Bytes& a, const Bytes& b) { return std::ranges::equal(a.span(), b.span()); }

  Files files;
  test::ModelBuilder net;
  std::mt19937 random{1};
  std::array<int, 2> grids{};
  int bins = -1;
  TrainSettings settings{.run = {.threads = 1}};
};

TEST_CASE_METHOD(TinyDetectors, "detectors: the post-processing operator describes an SSD") {
  end_as("ssd");
  const Detector detector = found().value();
  CHECK(detector.kind == Detector::Kind::PostProcessed);
  CHECK(detector.classes == classes);
  CHECK(detector.first_class == 1);
  CHECK(detector.results == std::array{1, 3, 0, 2});
  CHECK(detector.scales[3] == 4);
  CHECK(detector.anchors.at(17).x == 0.75);
  CHECK(!detector.scores_are_logits);
  CHECK(find_detector_layers(net.model(), main_entry(net.model())).predictors.size() == 4);
  settings.run.detector.order = BoxOrder::Xywh;
  check_refused([&] { found(); }, "--box-order does not apply");
}

TEST_CASE_METHOD(TinyDetectors, "detectors: anchors come from a file, and have to fit") {
  end_as("anchors");
  const Detector detector = found().value();
  CHECK(detector.boxes_output == 1);
  CHECK(detector.classes == classes);
  CHECK(detector.scores_are_logits);
  DetectorRequest& request = settings.run.detector;
  request.scales = {1, 2};
  check_refused([&] { found(); }, "expected four numbers");
  request = {files.add(npy({1, 4}, {0.5, 0.5, 1, 1}))};
  check_refused([&] { found(); }, "has 1 anchors");
  request = {files.add(npy({1, 4}, {8, 8, 16, 16}))};
  check_refused([&] { found(); }, "row 0 is 8, 8, 16, 16");
  request = {};
  CHECK(!found());
  CHECK(!found(Labelling::Boxes));
  check_refused([&] { refuse_boxes(net.model(), main_entry(net.model())); }, "pass --anchors");
}

TEST_CASE_METHOD(TinyDetectors, "detectors: of their converted outputs, only a grid's has a top class") {
  const std::string kind = GENERATE("yolo", "ssd", "grid");
  end_as(kind);
  write_scenes();
  ExportSettings wanted{.run = settings.run};
  wanted.conversion.emplace().precision = Precision::Float16;
  const Exported exported = export_model(net.model(), wanted, ignore_warning);
  CHECK(exported.precision.value().outputs.at(0).top_class_agreement.has_value() == (kind == "grid"));
}

TEST_CASE_METHOD(TinyDetectors, "detectors: a grid is one only for boxes") {
  end_as("grid");
  CHECK(!found());
  CHECK(found(Labelling::Boxes).value().classes == classes);
}

TEST_CASE_METHOD(TinyDetectors, "detectors: YOLO's graph shows its cells and its units") {
  const double whole = GENERATE(1, 16);
  end_as_yolo(whole);
  const Detector detector = found().value();
  CHECK(detector.kind == Detector::Kind::Yolo);
  CHECK(detector.classes == classes);
  CHECK(detector.whole_width == whole);
  CHECK(detector.anchors.at(6).x == 0.625);
  CHECK(detector.anchors.at(18).y == 0.75);
}

TEST_CASE_METHOD(TinyDetectors, "detectors: every kind learns, whatever the threads and the micro-batch") {
  const std::string_view kind =
      GENERATE("ssd", "ssd with softmax", "ssd with hard negatives", "anchors", "grid", "yolo", "yolo in pixels");
  CAPTURE(kind);
  end_as(kind);
  write_scenes();
  settings.epochs = 25;
  const TrainResult result = trained();
  CHECK(result.epochs.back().loss < 0.4 * result.epochs.front().loss);
  for (const Tensor& tensor : result.model.subgraphs[0].tensors) {
    const bool decodes = tensor.shape == Shape{places} || tensor.shape == Shape{1, 1, 1, 3};
    if (decodes) CHECK(have_same_bytes(result.model.data_of(tensor), net.model().data_of(tensor)));
  }

  settings.epochs = 1;
  settings.run.threads = 2;
  settings.run.micro_batch = 1;
  CHECK(trained().epochs[0].loss == Approx(result.epochs[0].loss).epsilon(1e-4));
}

TEST_CASE_METHOD(TinyDetectors, "detectors: a run under a budget resumes to the same bytes") {
  end_as(GENERATE("ssd", "anchors", "yolo"));
  write_scenes();
  settings.augmentation.flip = true;
  settings.validation_split = 0.2;
  settings.epochs = 3;
  const Index unbounded = plan_training(net.model(), settings, {}, ignore_warning).total_bytes();
  settings.run.memory_budget = unbounded - 1;
  const TrainResult whole = trained();
  CHECK(whole.plan.total_bytes() < unbounded);

  settings.checkpoint.path = files.folder() + "/run.ckpt";
  settings.epochs = 1;
  trained();
  settings.checkpoint.resume = true;
  settings.epochs = 3;
  CHECK(
      std::ranges::equal(trained().model.buffers, whole.model.buffers, have_same_bytes, &Buffer::data, &Buffer::data));
}

TEST_CASE_METHOD(TinyDetectors, "detectors: objects with keypoints train as their boxes do") {
  end_as(GENERATE("ssd", "anchors", "grid", "yolo"));
  write_scenes();
  settings.epochs = 1;
  settings.new_head = GENERATE(false, true);
  const auto loss_with = [&](const std::string& more) {
    settings.run.data.path = files.put("set/coco.json", R"({
        "images": [{"id": 1, "file_name": "1.png"}], "categories": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}],
        "annotations": [{"image_id": 1, "category_id": 2, "bbox": [3, 7, 6, 6])" +
                                                            more + "}]}");
    return trained().epochs.at(0).loss;
  };
  const auto of_boxes = loss_with("");
  CHECK(loss_with(R"(, "keypoints": [4, 8, 2, 6, 9, 2])") == of_boxes);
}

TEST_CASE_METHOD(TinyDetectors, "detectors: anchors are refused with targets that are no boxes") {
  end_as("anchors");
  settings.run.data.inputs = {files.add(npy({1, side, side, 3}, std::vector<float>(side * side * 3)))};
  settings.run.data.targets = {files.add(npy({1, places, classes}, std::vector<float>(places * classes)))};
  check_refused([&] { trained(); }, "--anchors applies only to labelled boxes");
}

TEST_CASE_METHOD(TinyDetectors, "detectors: settings for labels are refused with boxes") {
  end_as("ssd");
  write_scenes();
  settings.run.loss = kernels::Loss::Huber;
  check_refused([&] { trained(); }, "--loss does not apply");
  settings.run.loss.reset();
  settings.label_smoothing = 0.1;
  check_refused([&] { trained(); }, "--label-smoothing does not apply");
}

}  // namespace
}  // namespace circlet::data_test
