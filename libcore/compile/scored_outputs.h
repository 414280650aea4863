// What training and evaluation score in place of an output that ends without a gradient: the values from which an
// ARG_MAX, a threshold or a cast decides it, or what a detector's post-processing reads.
#pragma once

#include <optional>

#include "compile/lower.h"
#include "model/model.h"
#include "select/entry.h"

namespace circlet {

// The entry with each decided output moved ahead of its decision. Such a port keeps its names, and has `stands_for`.
// The model has passed require_runnable().
Entry ahead_of_decisions(const Model& model, Entry entry);

// The entry with what a post-processing operator reads in place of its outputs; nothing if no output comes from one.
std::optional<Entry> ahead_of_post_processing(const Model& model, const Entry& entry);

// Gives each output that stands for another the shape of that one, so that the same targets fit. Scores for an ARG_MAX
// get one more axis, the last, for their classes.
void arrange_scored_outputs(const Model& model, const Entry& entry, Forward& forward);

// Gives the first output, of [N,C,H,W], its classes last. Its port then stands for its own tensor, by which
// arrange_scored_outputs() does the same for later lowerings of the entry.
void put_classes_last(Entry& entry, Forward& forward);

}  // namespace circlet
