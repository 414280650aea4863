// The first weights of a new head, from the embeddings of the data.
#pragma once

#include "edit/new_head.h"
#include "jobs/probe/sample_errors.h"

namespace circlet {

// Whether the entry's first output is a linear function of an embedding, but for its ending, and has targets to fit.
bool can_fit_head(const Model& model, const Entry& entry, const Dataset& data);

// Calls `visit` with each row that such a head maps, and its targets, for at most this many samples.
using HeadRowVisitor = std::function<void(std::span<const float> features, std::span<const float> targets)>;
void visit_head_rows(const Model& model, const Entry& entry, const std::shared_ptr<const Dataset>& data, Index samples,
                     const RunSettings& settings, const HeadRowVisitor& visit);

// What a fit may take, and the range to give the results that it has seen.
Index bytes_for_fit(const RunSettings& settings);
Index samples_for_fit(Index units);
kernels::Extremes with_headroom(kernels::Extremes seen);

// The head that a logistic or ridge regression finds on at most this many samples. `poll` may throw between samples.
HeadWeights fit_head(const Model& model, const Entry& entry, const std::shared_ptr<const Dataset>& data, Index samples,
                     const RunSettings& settings, std::vector<double> class_weights, const std::function<void()>& poll,
                     const HeadRowVisitor& also_visit);

// Of heads that were each fitted without the sample that they are judged on.
SampleErrors held_out_errors(const Model& model, const Entry& entry, const std::shared_ptr<const Dataset>& data,
                             Index samples, const RunSettings& settings);

}  // namespace circlet
