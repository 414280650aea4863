// Gives each place of a detector its object.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "backends/cpu/detection.h"

namespace circlet::cpu {
namespace {

constexpr float least_overlap = 0.5F;
constexpr std::size_t aligned_places = 10;

using Objects = std::span<const ObjectRow>;
using Matches = std::span<MatchRow>;

// In floats and without a Box, since it runs for every pair of an anchor and an object.
float overlap_with(const ObjectRow& object, float x, float y, float width, float height) {
  const float across = std::min(object.right, x + width / 2) - std::max(object.left, x - width / 2);
  const float down = std::min(object.bottom, y + height / 2) - std::max(object.top, y - height / 2);
  const bool meet = across > 0 && down > 0;
  if (!meet) return 0;
  return across * down / (object.width() * object.height() + width * height - across * down);
}

template <class IsInside>
void ignore_crowds(Objects objects, Matches matches, IsInside is_inside) {
  for (const ObjectRow& crowd : objects) {
    for (std::size_t place = 0; crowd.is_crowd() && place < matches.size(); ++place) {
      if (!matches[place].is_positive() && is_inside(crowd, place)) matches[place].object = MatchRow::ignored;
    }
  }
}

// Until the end, a match's quality is its overlap, or more than any overlap if it is an object's best.
void match_by_overlap(Objects objects, std::span<const AnchorRow> anchors, bool at_object_size, Matches matches) {
  constexpr float claimed = 2;
  const auto overlap_of = [&](const ObjectRow& object, const AnchorRow& anchor) {
    return at_object_size ? overlap_with(object, anchor.x, anchor.y, object.width(), object.height())
                          : overlap_with(object, anchor.x, anchor.y, anchor.width, anchor.height);
  };
  for (std::size_t row = 0; row < objects.size(); ++row) {
    const ObjectRow& object = objects[row];
    if (!object.is_single()) continue;
    // Of anchors that overlap it alike, as all do that contain it or miss it, the nearest is the best.
    const auto merit_of = [&](float share, const AnchorRow& anchor) {
      return share - 1e-3F * (std::abs(anchor.x - object.x()) + std::abs(anchor.y - object.y()));
    };
    std::size_t best = anchors.size();
    float best_merit = std::numeric_limits<float>::lowest();
    for (std::size_t place = 0; place < anchors.size(); ++place) {
      const float share = overlap_of(object, anchors[place]), merit = merit_of(share, anchors[place]);
      if (merit > best_merit && matches[place].quality < claimed) {
        best = place;
        best_merit = merit;
      }
      if (share >= least_overlap && share > matches[place].quality) matches[place] = {static_cast<float>(row), share};
    }
    // Anchors that repeat the best one could not be told from it.
    const auto repeats_best = [&](std::size_t place) {
      const AnchorRow &a = anchors[place], &b = anchors[best];
      return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
    };
    for (std::size_t place = best; place < anchors.size() && (place == best || repeats_best(place)); ++place) {
      matches[place] = {static_cast<float>(row), claimed};
    }
  }
  for (MatchRow& match : matches) match.quality = match.is_positive() ? 1 : 0;
  ignore_crowds(objects, matches, [&](const ObjectRow& crowd, std::size_t place) {
    return crowd.holds(anchors[place].x, anchors[place].y) || overlap_of(crowd, anchors[place]) >= least_overlap;
  });
}

void match_by_centre(Objects objects, Index columns, Matches matches) {
  const Index rows = std::ssize(matches) / columns;
  const auto cell_of = [](float share, Index cells) {
    return std::min(static_cast<Index>(std::clamp(share, 0.0F, 1.0F) * static_cast<float>(cells)), cells - 1);
  };
  for (std::size_t row = 0; row < objects.size(); ++row) {
    const ObjectRow& object = objects[row];
    if (!object.is_single()) continue;
    matches[cell_of(object.y(), rows) * columns + cell_of(object.x(), columns)] = {static_cast<float>(row), 1};
  }
  ignore_crowds(objects, matches, [&](const ObjectRow& crowd, std::size_t place) {
    const Index y = static_cast<Index>(place) / columns, x = static_cast<Index>(place) % columns;
    return y >= cell_of(crowd.top, rows) && y <= cell_of(crowd.bottom, rows) && x >= cell_of(crowd.left, columns) &&
           x <= cell_of(crowd.right, columns);
  });
}

// Task-aligned matching: an object takes the places within it whose predictions suit it best already.
class Alignment {
 public:
  struct Prediction {
    float x, y, width, height;
  };

  // Without cells, a place lies where its box does.
  Alignment(std::span<const Prediction> boxes, const float* logits, Index classes, std::span<const AnchorRow> cells)
      : boxes_(boxes), logits_(logits), classes_(classes), cells_(cells) {
    if (!cells.empty()) finest_ = std::ranges::min(cells, {}, &AnchorRow::width);
  }

  // Until an object's qualities are settled, they are overlaps, by which objects compete for a place.
  void match(Objects objects, Matches matches) const {
    for (std::size_t row = 0; row < objects.size(); ++row) {
      if (!objects[row].is_single() || objects[row].class_index >= static_cast<float>(classes_)) continue;
      for (const Candidate& chosen : best_places(objects[row])) {
        if (chosen.alignment < 0) break;
        const float share = overlap_at(objects[row], chosen.place);
        MatchRow& held = matches[chosen.place];
        if (!held.is_positive() || share > held.quality) held = {static_cast<float>(row), share};
      }
    }
    for (std::size_t row = 0; row < objects.size(); ++row) {
      if (objects[row].is_single()) settle_qualities(objects[row], static_cast<Index>(row), matches);
    }
    ignore_crowds(objects, matches,
                  [&](const ObjectRow& crowd, std::size_t place) { return crowd.holds(x_of(place), y_of(place)); });
  }

 private:
  struct Candidate {
    double alignment = -1;
    std::size_t place = 0;
  };

  float x_of(std::size_t place) const { return cells_.empty() ? boxes_[place].x : cells_[place].x; }
  float y_of(std::size_t place) const { return cells_.empty() ? boxes_[place].y : cells_[place].y; }

  float overlap_at(const ObjectRow& object, std::size_t place) const {
    const Prediction& box = boxes_[place];
    return overlap_with(object, box.x, box.y, box.width, box.height);
  }

  // score^0.5 overlap^6
  double alignment_at(const ObjectRow& object, std::size_t place) const {
    const double share = overlap_at(object, place), cube = share * share * share;
    const double logit = logits_[static_cast<Index>(place) * classes_ + static_cast<Index>(object.class_index)];
    return cube * cube / std::sqrt(1 + std::exp(-logit));
  }

  // Best first. An object that is smaller than a cell counts as that large, or it might hold no place.
  std::array<Candidate, aligned_places> best_places(const ObjectRow& object) const {
    const float across = std::max(object.width(), finest_.width) / 2,
                down = std::max(object.height(), finest_.height) / 2;
    std::array<Candidate, aligned_places> best{};
    for (std::size_t place = 0; place < boxes_.size(); ++place) {
      const bool is_near = std::abs(x_of(place) - object.x()) <= across && std::abs(y_of(place) - object.y()) <= down;
      if (!is_near) continue;
      const Candidate candidate{alignment_at(object, place), place};
      if (!(candidate.alignment > best.back().alignment)) continue;
      auto* at =
          std::ranges::find_if(best, [&](const Candidate& each) { return each.alignment < candidate.alignment; });
      std::shift_right(at, best.end(), 1);
      *at = candidate;
    }
    return best;
  }

  // The best aligned place is to score the object's best overlap, and the others in proportion.
  void settle_qualities(const ObjectRow& object, Index row, Matches matches) const {
    std::array<Candidate, aligned_places> own{};
    std::size_t count = 0;
    double best_overlap = 0, best_alignment = std::numeric_limits<double>::min();
    for (std::size_t place = 0; place < matches.size(); ++place) {
      if (matches[place].row() != row) continue;
      own[count] = {alignment_at(object, place), place};
      best_overlap = std::max<double>(best_overlap, matches[place].quality);
      best_alignment = std::max(best_alignment, own[count++].alignment);
    }
    for (const Candidate& each : std::span(own).first(count)) {
      matches[each.place].quality = static_cast<float>(each.alignment / best_alignment * best_overlap);
    }
  }

  std::span<const Prediction> boxes_;
  const float* logits_;
  Index classes_;
  std::span<const AnchorRow> cells_;
  AnchorRow finest_{};
};

}  // namespace

Kernel kernel_for(const prim::Matching& matching, Site site) {
  using Rule = prim::Matching::Rule;
  const Index batch = site.node.shape[0], places = site.node.shape[1], rows = site.input(0).shape[1];
  const Index classes = matching.rule == Rule::Alignment ? site.input(2).shape[2] : 0;
  return [=](const Call& call) {
    for_each_picture(call, batch, [&](Index run, Index picture) {
      const Objects objects = rows_of<ObjectRow>(call, 0, run, picture, rows);
      const Matches matches(reinterpret_cast<MatchRow*>(call.out(run)) + picture * places, places);
      std::ranges::fill(matches, MatchRow{});
      const auto anchors_at = [&](int input) {
        return input < std::ssize(call.inputs) ? rows_of<AnchorRow>(call, input, 0, 0, places)
                                               : std::span<const AnchorRow>{};
      };
      if (matching.rule == Rule::Centre) {
        match_by_centre(objects, matching.columns, matches);
      } else if (matching.rule == Rule::Alignment) {
        Alignment(rows_of<Alignment::Prediction>(call, 1, run, picture, places),
                  call.in(2, run) + picture * places * classes, classes, anchors_at(3))
            .match(objects, matches);
      } else {
        match_by_overlap(objects, anchors_at(1), matching.rule == Rule::Position, matches);
      }
    });
  };
}

}  // namespace circlet::cpu
