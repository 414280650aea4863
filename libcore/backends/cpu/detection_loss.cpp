// A detector's losses, each fused with its gradient. A picture's loss depends on that picture alone.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

#include "backends/cpu/detection.h"

namespace circlet::cpu {
namespace {

// One picture's operands. `gradient` starts as zeros.
struct ScoredPicture {
  const float* prediction;
  float* gradient;
  Index width;  // of a place's row in those two
  std::span<const MatchRow> matches;
  std::span<const ObjectRow> objects;
  float loss_weight;

  double positives() const {
    double sum = 0;
    for (const MatchRow& match : matches) sum += match.quality;
    return std::max(sum, 1.0);
  }
};

// Adds loss_of(call, picture) to the step's loss for each picture that does not pad.
template <class LossOf>
Kernel detection_loss_kernel(Site site, int loss_slot, int weight_slot, LossOf loss_of) {
  const Index batch = site.node.shape[0], places = site.node.shape[1], width = site.node.shape[2];
  return [=, rows = site.input(2).shape[1]](const Call& call) {
    Host& host = *call.host;
    for_each_picture(call, batch, [&](Index run, Index picture) {
      const Index first = picture * places * width;
      std::fill_n(call.out(run) + first, places * width, 0.0F);
      if (picture >= host.batch->samples_in(host.first_run + run)) return;
      host.slots[loss_slot] += loss_of(
          call, ScoredPicture{call.in(0, run) + first, call.out(run) + first, width,
                              rows_of<MatchRow>(call, 1, run, picture, places),
                              rows_of<ObjectRow>(call, 2, run, picture, rows), host.argument<float>(weight_slot)});
    });
  };
}

// The targets are written where the gradient goes, and the fused losses replace them.
class ScoreTerm {
 public:
  ScoreTerm(const prim::ScoreLoss& term, const ScoredPicture& picture)
      : term_(term),
        picture_(picture),
        places_(std::ssize(picture.matches)),
        share_(term.weight / (term.averages_places ? static_cast<double>(places_) : picture.positives())) {}

  double loss(float* scratch) const {
    double sum = 0;
    for (Index place = 0; place < places_; ++place) {
      const MatchRow& match = picture_.matches[place];
      if (!match.is_positive()) continue;
      const Index column =
          static_cast<Index>(picture_.objects[match.row()].class_index) + (term_.has_background ? 1 : 0);
      if (column < picture_.width) picture_.gradient[place * picture_.width + column] = match.quality;
      sum += rows_loss(place, 1, term_.object_weight);
    }
    return sum + (term_.negatives_per_positive > 0 ? hardest_background(scratch) : all_background());
  }

 private:
  bool is_background(Index place) const { return picture_.matches[place].object == MatchRow::background; }

  // Summed over the rows, and for sigmoids over the classes too.
  double rows_loss(Index first, Index rows, double weight) const {
    const Index at = first * picture_.width;
    const Index terms = term_.kind == kernels::Loss::CrossEntropy ? rows : rows * picture_.width;
    const double factor = weight * share_ * static_cast<double>(terms);
    return factor * kernels::loss(term_.kind, rows, picture_.width, picture_.prediction + at, picture_.gradient + at,
                                  static_cast<float>(factor * picture_.loss_weight), picture_.gradient + at);
  }

  double background_loss(Index first, Index rows) const {
    for (Index row = 0; term_.has_background && row < rows; ++row)
      picture_.gradient[(first + row) * picture_.width] = 1;
    return rows_loss(first, rows, 1);
  }

  double all_background() const {
    double sum = 0;
    for (Index first = 0, end = 0; first < places_; first = end + 1) {
      end = first;
      while (end < places_ && is_background(end)) ++end;
      if (end > first) sum += background_loss(first, end - first);
    }
    return sum;
  }

  // The hardest places are those where some class leads the furthest. The scratch has two numbers a place.
  double hardest_background(float* leads) const {
    auto* const places = reinterpret_cast<std::int32_t*>(leads + places_);
    Index count = 0;
    for (Index place = 0; place < places_; ++place) {
      if (!is_background(place)) continue;
      const float* row = picture_.prediction + place * picture_.width;
      const float best = *std::max_element(row + (term_.has_background ? 1 : 0), row + picture_.width);
      const float lead = term_.has_background ? best - row[0] : best;
      leads[place] = std::isnan(lead) ? INFINITY : lead;
      places[count++] = static_cast<std::int32_t>(place);
    }
    const Index taken = std::min(count, term_.negatives_per_positive * static_cast<Index>(picture_.positives()));
    std::partial_sort(places, places + taken, places + count, [&](std::int32_t a, std::int32_t b) {
      return leads[a] != leads[b] ? leads[a] > leads[b] : a < b;
    });
    double sum = 0;
    for (Index i = 0; i < taken; ++i) sum += background_loss(places[i], 1);
    return sum;
  }

  const prim::ScoreLoss& term_;
  const ScoredPicture& picture_;
  Index places_;
  double share_;
};

// A box's loss, and its slope by each of the four numbers.
struct BoxPenalty {
  double value = 0;
  std::array<double, 4> slopes{};
};

// Smooth L1. Whatever the model's scales, errors are measured in an SSD's units: a tenth of the size for the centre,
// and a fifth for the size.
BoxPenalty encoded_penalty(const prim::BoxLoss& term, const float* numbers, const ObjectRow& object,
                           const AnchorRow& anchor) {
  BoxPenalty penalty;
  const auto add = [&](int number, double wanted, double unit) {
    const int at = term.x_first ? number ^ 1 : number;
    const double scale = term.scales[number];
    const double error = (numbers[at] / scale - wanted) / unit, slope = std::clamp(error, -1.0, 1.0);
    penalty.value += slope * (error - slope / 2);
    penalty.slopes[at] = slope / (unit * scale);
  };
  for (const int axis : {0, 1}) {
    const double side = axis == 0 ? anchor.height : anchor.width;
    if (!(side > 0)) continue;
    const double offset = (axis == 0 ? object.y() - anchor.y : object.x() - anchor.x) / side;
    const double ratio = (axis == 0 ? object.height() : object.width()) / side;
    const double size = term.at_object_size ? ratio : 1;
    add(axis, offset, size / 10);
    add(axis + 2, term.is_linear ? ratio : std::log(ratio), term.is_linear ? size / 5 : 1.0 / 5);
  }
  return penalty;
}

// 1 - GIoU, which is 2 - both / either - either / hull. The numbers are x, y, width and height.
BoxPenalty decoded_penalty(const float* numbers, const ObjectRow& object) {
  struct Span {
    double own, shared, hull;
    double shared_by_low, shared_by_high, hull_by_low, hull_by_high;
  };
  const auto span_of = [](double centre, double size, double least, double most) {
    const double own = std::max(size, 0.0), low = centre - own / 2, high = centre + own / 2;
    const double shared = std::max(std::min(high, most) - std::max(low, least), 0.0);
    return Span{.own = own,
                .shared = shared,
                .hull = std::max(high, most) - std::min(low, least),
                .shared_by_low = shared > 0 && low > least ? -1.0 : 0.0,
                .shared_by_high = shared > 0 && high < most ? 1.0 : 0.0,
                .hull_by_low = low > least ? 0.0 : -1.0,
                .hull_by_high = high < most ? 0.0 : 1.0};
  };
  const std::array spans{span_of(numbers[0], numbers[2], object.left, object.right),
                         span_of(numbers[1], numbers[3], object.top, object.bottom)};
  const double both = spans[0].shared * spans[1].shared, hull = spans[0].hull * spans[1].hull;
  const double either = spans[0].own * spans[1].own + object.box().area() - both;
  const double by_either = both / (either * either) - 1 / hull;
  const double by_both = -1 / either - by_either, by_hull = either / (hull * hull);

  BoxPenalty penalty{2 - both / either - either / hull};
  for (const int axis : {0, 1}) {
    const Span &along = spans[axis], &other = spans[1 - axis];
    const double by_low = by_both * other.shared * along.shared_by_low + by_hull * other.hull * along.hull_by_low;
    const double by_high = by_both * other.shared * along.shared_by_high + by_hull * other.hull * along.hull_by_high;
    penalty.slopes[axis] = by_low + by_high;
    penalty.slopes[axis + 2] = (by_high - by_low) / 2 + by_either * other.own;
  }
  return penalty;
}

}  // namespace

Kernel kernel_for(const prim::ScoreLoss& term, Site site) {
  return detection_loss_kernel(
      site, term.loss_slot, term.weight_slot,
      [term](const Call& call, const ScoredPicture& picture) { return ScoreTerm(term, picture).loss(call.scratch); });
}

Kernel kernel_for(const prim::BoxLoss& term, Site site) {
  const bool has_anchors = site.node.inputs.size() > 3;
  return detection_loss_kernel(
      site, term.loss_slot, term.weight_slot, [=](const Call& call, const ScoredPicture& picture) {
        const Index places = std::ssize(picture.matches);
        const double share = term.weight / picture.positives();
        double sum = 0;
        for (Index place = 0; place < places; ++place) {
          const MatchRow& match = picture.matches[place];
          if (!match.is_positive()) continue;
          const float* numbers = picture.prediction + place * picture.width;
          const ObjectRow& object = picture.objects[match.row()];
          const BoxPenalty penalty =
              has_anchors ? encoded_penalty(term, numbers, object, rows_of<AnchorRow>(call, 3, 0, 0, places)[place])
                          : decoded_penalty(numbers, object);
          const double weight = share * match.quality;
          sum += weight * penalty.value;
          std::ranges::transform(penalty.slopes, picture.gradient + place * picture.width, [&](double slope) {
            return static_cast<float>(slope * weight * picture.loss_weight);
          });
        }
        return sum;
      });
}

}  // namespace circlet::cpu
