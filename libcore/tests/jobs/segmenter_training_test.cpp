// A segmenter learns from mask files, wherever its channels lie.
#include <cmath>

#include "catch.h"
#include "data/data_files.h"
#include "data/test_images.h"
#include "jobs/infer/evaluate.h"
#include "jobs/infer/predict.h"
#include "jobs/train/train.h"
#include "support/model_builder.h"

namespace circlet::data_test {
namespace {

struct TinySegmenter {
  static constexpr int side = 8;

  // Stripes of red, green and blue, which are the classes, two pixels wide.
  static int class_at(int scene, int column) { return (scene + column / 2) % 3; }

  TinySegmenter() {
    for (int scene = 0; scene < 3; ++scene) {
      TestImage picture = filled_image(side, side, {0, 0, 0}), mask = filled_image(side, side, {0});
      for (int pixel = 0; pixel < side * side; ++pixel) {
        mask.bytes[pixel] = static_cast<std::uint8_t>(class_at(scene, pixel % side));
        picture.bytes[pixel * 3 + mask.bytes[pixel]] = 255;
      }
      files.put(fmt::format("set/images/{}.png", scene), png_file(picture));
      files.put(fmt::format("set/masks/{}.png", scene), png_file(mask));
    }
    settings.run.data.path = files.folder() + "/set";
    settings.run.data.preprocessing.rescale = Rescale{1.0 / 255};
    settings.optimizer.learning_rate = 0.2;
    settings.epochs = 20;
  }

  int scores_of(int picture, Index classes, Index stride) {
    const auto wave = [](const Shape& at) { return 0.1 * std::sin(static_cast<double>(at[0] + 3 * at[3])); };
    return net.op(
        "CONV_2D",
        {picture, net.constant(test::tabulate({classes, 1, 1, 3}, wave)), net.constant(test::filled({classes}))},
        {"Conv2DOptions", {{"stride_w", stride}, {"stride_h", stride}}});
  }

  TrainResult trained(const Model& model) {
    TrainObserver observer;
    return train(model, settings, observer, ignore_warning);
  }

  Files files;
  test::ModelBuilder net;
  TrainSettings settings{.run = {.threads = 1}};
};

TEST_CASE_METHOD(TinySegmenter, "segmenters: one with its channels first is trained, judged and drawn") {
  const bool is_like_pytorch = GENERATE(false, true);
  const Index stride = GENERATE(1, 2);
  settings.new_head = GENERATE(false, true);
  CAPTURE(is_like_pytorch, stride, settings.new_head);
  const int picture = is_like_pytorch ? net.op("TRANSPOSE", {net.input({1, 3, side, side}), net.indexes({0, 2, 3, 1})})
                                      : net.input({1, side, side, 3});
  int scores = scores_of(picture, settings.new_head ? 2 : 3, stride);
  if (!is_like_pytorch) scores = net.op("SOFTMAX", {scores}, {"SoftmaxOptions", {{"beta", 1.0}}});
  net.output(net.op("TRANSPOSE", {scores, net.indexes({0, 3, 1, 2})}));
  settings.run.data.class_names = "red,green,blue";
  const Model model = trained(net.model()).model;

  settings.run.data.class_names.reset();
  const Evaluation judged = evaluate(model, settings.run, ignore_warning);
  CHECK(judged.mean_iou == 1.0);
  CHECK(judged.classes.at(2).name == "blue");

  const Prediction drawn = predict(model, settings.run, {.draw_folder = files.folder() + "/drawn"}, ignore_warning);
  CHECK(drawn.drawn == 3);
  const std::vector<std::uint16_t> mask = drawn.findings.value().mask(1);
  REQUIRE(std::ssize(mask) == Index{side} * side / (stride * stride));
  for (int column = 0; column < side; ++column) CHECK(mask[column / stride] == class_at(1, column));
}

TEST_CASE_METHOD(TinySegmenter, "segmenters: an added class gets no fit, and so more than one epoch") {
  net.output(scores_of(net.input({1, side, side, 3}), 2, 1));
  settings.add_classes = true;
  settings.epochs = 1;
  settings.open.epochs = true;
  CHECK(trained(net.model()).epochs.size() > 1);
}

TEST_CASE_METHOD(TinySegmenter, "segmenters: the label that the model ignores is no class to add") {
  net.output(scores_of(net.input({1, side, side, 3}), 2, 1));
  settings.epochs = 1;
  settings.run.data.ignore_label = 2;
  const Model first = trained(net.model()).model;
  settings.run.data.ignore_label.reset();
  settings.add_classes = true;
  CHECK(evaluate(trained(first).model, settings.run, ignore_warning).classes.size() == 2);
}

}  // namespace
}  // namespace circlet::data_test
