// What a detector's file says of its anchors, its decoding and its classes, as MediaPipe and the Task Library read it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "select/detector.h"
#include "select/entry.h"

namespace circlet {

// An Anchored one, from MediaPipe's DETECTOR_METADATA, whose `first_class` is 1 if its labels start with a background;
// or a Grid that circlet has trained, with only its kind. Nothing is checked against the graph. Damage draws a warning.
std::optional<Detector> stored_detector(const Model& model, const Warn& warn);

// Metadata speaks of subgraph 0 and its own outputs. The functions below are only for a detector of which this holds.
bool is_described_detector(const Model& model, const Entry& entry, const Detector& detector);

// Stores what the graph does not say, and tells the outputs apart for MediaPipe. That knows only the order yxhw, so
// anchors for another go under a name that it does not read.
void store_detector(Model& model, const Detector& detector, const Warn& warn);

// The labels file as an app reads it, with any line for the background.
std::vector<std::string> stored_detector_labels(const Model& model, const Detector& detector, const Warn& warn);
// Without the background, whose line a labels file has if it names the scores, or if it had one before.
std::vector<std::string> stored_detector_names(const Model& model, const Detector& detector, const Warn& warn);
// `detector` has the classes that the stored labels are for. No names drop those.
void store_detector_names(Model& model, const Detector& detector, std::vector<std::string> names, const Warn& warn);

}  // namespace circlet
