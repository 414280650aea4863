// The C forms of a detector's matching and losses. Their routines take one picture at a time.
#include <fmt/format.h>

#include "backends/c/emitters.h"

namespace circlet::c {
namespace {

// Of a value whose first axis is the batch.
std::string picture_in(const std::string& value, const Node& node, Index picture) {
  return picture == 0 ? value : fmt::format("{} + {}", value, picture * (node.count() / node.shape[0]));
}

std::string picture_of_input(Site& site, int position, Index picture) {
  return picture_in(site.in(position), site.input(position), picture);
}

std::string input_or_null(Site& site, int position) {
  return position < std::ssize(site.node.inputs) ? site.in(position) : "NULL";
}

void call_for_each_picture(Site& site, std::string_view routine, const std::string& term, const std::string& last) {
  for (Index picture = 0; picture < site.node.shape[0]; ++picture) {
    site.checked_call(routine,
                      {site.train_call(), term, picture_of_input(site, 0, picture), picture_of_input(site, 1, picture),
                       picture_of_input(site, 2, picture), picture_in(site.out(), site.node, picture), last});
  }
}

}  // namespace

void emit(const prim::Matching& matching, Site& site) {
  using Rule = prim::Matching::Rule;
  for (Index picture = 0; picture < site.node.shape[0]; ++picture) {
    const auto match = [&](std::string_view routine, const std::vector<std::string>& own) {
      std::vector<std::string> arguments{picture_of_input(site, 0, picture), literal(site.input(0).shape[1]),
                                         picture_in(site.out(), site.node, picture), literal(site.node.shape[1])};
      arguments.insert(arguments.end(), own.begin(), own.end());
      site.call(routine, arguments);
    };
    if (matching.rule == Rule::Centre) {
      match("match_cells", {literal(matching.columns)});
    } else if (matching.rule == Rule::Alignment) {
      match("match_predictions", {picture_of_input(site, 1, picture), picture_of_input(site, 2, picture),
                                  literal(site.input(2).shape[2]), input_or_null(site, 3)});
    } else {
      match("match_anchors", {site.in(1), matching.rule == Rule::Position ? "1" : "0"});
    }
  }
}

Index scratch_for(const prim::ScoreLoss& loss, const Graph& /*graph*/, const Node& node, Index /*goal*/) {
  return loss.negatives_per_positive > 0 ? node.shape[1] : 0;
}

void emit(const prim::ScoreLoss& loss, Site& site) {
  const std::string penalty = loss.kind == kernels::Loss::CrossEntropy ? "NULL"
                              : loss.kind == kernels::Loss::Focal      ? site.routine("focal_penalty")
                                                                       : site.routine("binary_penalty");
  const std::string term = site.record(
      "ScoreTerm", fmt::format("{{.places = {}, .width = {}, .first_class = {:d}, .negatives_per_positive = {},\n"
                               "    .averages_places = {:d}, .weight = {}, .object_weight = {}, .penalty_of = {}}}",
                               site.node.shape[1], site.node.shape[2], loss.has_background, loss.negatives_per_positive,
                               loss.averages_places, literal(loss.weight), literal(loss.object_weight), penalty));
  call_for_each_picture(site, "score_loss", term, loss.negatives_per_positive > 0 ? site.scratch() : "NULL");
}

void emit(const prim::BoxLoss& loss, Site& site) {
  const auto [y, x, height, width] = loss.scales;
  const std::string term = site.record(
      "BoxTerm", fmt::format("{{.places = {}, .width = {}, .weight = {}, .scales = {{{}, {}, {}, {}}},\n"
                             "    .x_first = {:d}, .is_linear = {:d}, .at_object_size = {:d}}}",
                             site.node.shape[1], site.node.shape[2], literal(loss.weight), literal(y), literal(x),
                             literal(height), literal(width), loss.x_first, loss.is_linear, loss.at_object_size));
  call_for_each_picture(site, "box_loss", term, input_or_null(site, 3));
}

}  // namespace circlet::c
