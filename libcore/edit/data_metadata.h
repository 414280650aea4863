// What a model knows of its data, between the data's terms and the metadata's.
#pragma once

#include "data/dataset.h"
#include "model/model.h"
#include "select/entry.h"

namespace circlet {

struct Detector;

// Standard metadata speaks of the first input and the first output of subgraph 0, so other entries have no class
// names and nothing for pictures. A detector's names have no background.
StoredMetadata read_stored_metadata(const Model& model, const Entry& entry, const Warn& warn,
                                    const Detector* detector = nullptr);

// For a model that trains on the data: stores its class names, preprocessing and columns, and drops what they make
// stale. The entry has the shapes that run. A detector also remembers how it is decoded.
void store_training_metadata(Model& model, const Entry& entry, const Dataset& data, const Warn& warn,
                             const Detector* detector = nullptr);

// Likewise for the columns of a table that were its targets, if they were several or held values.
void store_label_columns(Model& model, const Entry& entry, const Dataset& data, const DataRequest& request);
// For a first output that is to stand for something else.
void drop_label_columns(Model& model, const Entry& entry);

// The label that does not count, unless a later run names another. Nothing forgets it.
void store_ignored_label(Model& model, const Entry& entry, std::optional<Index> label);

// Whether the request gives targets, or needs none, as for an autoencoder.
bool has_targets_for(const Model& model, const DataRequest& request);

// Of the error of an autoencoder with this entry. Nothing forgets it.
void store_error_threshold(Model& model, const Entry& entry, std::optional<double> threshold);

// For a model whose function stays, and whose precision was changed with this data: stores what the flags and the
// header add to what it knows.
void store_sample_metadata(Model& model, const Entry& entry, const Dataset& data, const Warn& warn);

// Ahead of making an 8-bit picture input float: stores the values that plain pixels stand for.
void store_plain_pixels(Model& model, const Warn& warn);

// The two forms of a picture's preprocessing.
Scaling stored_picture_scaling(const Model& model, const Warn& warn);
void store_picture_scaling(Model& model, const Scaling& scaling, const Warn& warn);

// Classes that have no name get their number. No names stay none.
std::vector<std::string> with_every_class(std::vector<std::string> names, Index classes);

}  // namespace circlet
