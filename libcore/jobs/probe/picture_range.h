// Finding the range of pixels that a float model was trained on, where neither it nor a flag says.
#pragma once

#include "jobs/session/prepare.h"

namespace circlet {

// These act where a float input gets picture files without any preprocessing, given or stored. They take the usual
// range that suits the model's first layer, unless another one clearly does better on the targets of a few batches.
Prepared with_picture_range(Prepared prepared, const RunSettings& settings);
// Ahead of splitting the data. With a new head, ranges compete by how well it does on their embeddings.
Prepared with_picture_range_to_train(Prepared prepared, const TrainSettings& settings);

Preprocessing preprocessing_of(PictureRange range);
// "0..1"; checkpoints hold these.
std::string_view name_of(PictureRange range);
std::optional<PictureRange> picture_range_named(std::string_view name);

}  // namespace circlet
