// From detectors' outputs to objects, and from those to average precisions.
#include <cmath>

#include "catch.h"
#include "jobs/locate/average_precision.h"
#include "jobs/locate/decode_objects.h"

namespace circlet {
namespace {

using Numbers = std::vector<float>;

void check_object(const FoundObject& found, const Box& box, double score, int class_index) {
  CHECK(found.box.left == Approx(box.left).margin(1e-6));
  CHECK(found.box.top == Approx(box.top).margin(1e-6));
  CHECK(found.box.right == Approx(box.right).margin(1e-6));
  CHECK(found.box.bottom == Approx(box.bottom).margin(1e-6));
  CHECK(found.score == Approx(score));
  CHECK(found.class_index == class_index);
}

TEST_CASE("decoding: anchors, in either order and with either kind of size") {
  Detector detector{.classes = 1, .first_class = 1, .anchors = {{0.5, 0.4, 0.2, 0.4}}, .scales = {10, 20, 5, 2}};
  detector.scores_output = 1;
  detector.scores_are_logits = true;
  Numbers box{5, -5, 5 * std::log(2.0F), 0, 99};
  if (GENERATE(false, true)) {
    detector.order = BoxOrder::Xywh;
    detector.size = BoxSize::Linear;
    box = {-5, 5, 2, 10, 99};
  }
  const Numbers scores{9, std::log(3.0F)};
  const auto found = decode_objects(detector, std::vector<SampleOutput>{{box}, {scores}});
  REQUIRE(found.size() == 1);
  check_object(found[0], {0.1, 0.4, 0.5, 0.8}, 0.75, 0);
}

TEST_CASE("decoding: YOLO's boxes are suppressed within a class, and clipped") {
  const Detector detector{.kind = Detector::Kind::Yolo,
                          .classes = 2,
                          .whole_width = 10,
                          .whole_height = 20,
                          .places_first = GENERATE(false, true)};
  const Numbers rows{9, 10, 4, 8, 0.9, 0.1, 9, 11, 4, 8, 0.8, 0.7};
  const Numbers columns{9, 9, 10, 11, 4, 4, 8, 8, 0.9, 0.8, 0.1, 0.7};
  const auto found = decode_objects(detector, std::vector<SampleOutput>{{detector.places_first ? rows : columns}});
  REQUIRE(found.size() == 2);
  check_object(found[0], {0.7, 0.3, 1, 0.7}, 0.9, 0);
  check_object(found[1], {0.7, 0.35, 1, 0.75}, 0.7, 1);
}

TEST_CASE("decoding: the best hundred survive, however many twins lie between them") {
  const Detector detector{.kind = Detector::Kind::Yolo, .classes = 1, .places_first = true};
  Numbers rows;
  for (int object = 0; object < 120; ++object) {
    const float x = (static_cast<float>(object) + 0.5F) / 120;
    for (int twin = 0; twin < 20; ++twin) rows.insert(rows.end(), {x, 0.5, 0.005, 0.5, x});
  }
  const auto found = decode_objects(detector, std::vector<SampleOutput>{{rows}});
  REQUIRE(found.size() == 100);
  CHECK(found.back().score == Approx(20.5 / 120));
}

TEST_CASE("decoding: a post-processed detector gives as many rows as it counts") {
  const Detector detector{.kind = Detector::Kind::PostProcessed, .classes = 4, .results = {1, 3, 0, 2}};
  const Numbers scores{0.6, 0.2}, boxes{0.1, -0.2, 0.3, 0.4, 0, 0, 1, 1}, count{1}, classes{3, 0};
  const auto found = decode_objects(detector, std::vector<SampleOutput>{{scores}, {boxes}, {count}, {classes}});
  REQUIRE(found.size() == 1);
  check_object(found[0], {0, 0.1, 0.4, 0.3}, 0.6, 3);
}

TEST_CASE("decoding: a grid's cells that touch are one centre, and a weak peak is another") {
  const Detector detector{
      .kind = Detector::Kind::Grid, .classes = 1, .first_class = 1, .scores_are_logits = GENERATE(false, true)};
  Numbers cells;
  for (const float score : {0.6F, 0.1F, 0.1F, 0.2F, 0.3F, 0.4F, 0.8F, 0.1F, 0.1F, 0.3F}) {
    for (const float share : {1 - score, score})
      cells.push_back(detector.scores_are_logits ? std::log(share) + 2 : share);
  }
  const auto found = decode_objects(detector, std::vector<SampleOutput>{{cells, {1, 2, 5, 2}}});
  REQUIRE(found.size() == 2);
  check_object(found[0], {0, 0, 0.4, 1}, 0.8, 0);
  check_object(found[1], {0.8, 0, 1, 0.5}, 0.3, 0);
}

constexpr Box upper{0, 0, 0.5, 0.5}, lower{0.5, 0.5, 1, 1};

TEST_CASE("average precision: a second box on an object is wrong, and one in a crowd is nothing") {
  AveragePrecision precision(2);
  const Box crowd{0.5, 0, 1, 0.5}, in_crowd{0.6, 0.1, 0.7, 0.2}, loose{0.5, 0.5, 1, 0.86};  // an IoU of 0.72
  precision.add_picture(
      0, std::vector<FoundObject>{{in_crowd, 0.95}, {upper, 0.9}, {upper, 0.8}, {loose, 0.7}, {upper, 0.6, 1}},
      std::vector<LabelledObject>{{crowd, 0, true}, {upper}, {lower}, {crowd, 1, true}});
  const auto table = precision.finish();
  CHECK(!table[1]);
  for (int level = 0; level < overlap_levels; ++level) {
    CHECK(table[0].value()[level] == Approx((51 + (level <= 4 ? 50 * 2.0 / 3 : 0)) / 101));
  }
}

TEST_CASE("average precision: equal scores rank by the picture's id") {
  const Index id_of_miss = GENERATE(1, 9);
  AveragePrecision precision(1);
  const std::vector<FoundObject> found{{upper, 0.5}};
  precision.add_picture(5, found, std::vector<LabelledObject>{{upper}});
  precision.add_picture(id_of_miss, found, {});
  CHECK(precision.finish()[0].value()[0] == Approx(id_of_miss < 5 ? 0.5 : 1));
}

}  // namespace
}  // namespace circlet
