#include "jobs/session/kept_outputs.h"

#include "primitives/exchange.h"

namespace circlet {
namespace {

std::vector<std::vector<float>> room_for(std::span<const Port> outputs, Index runs) {
  std::vector<std::vector<float>> room;
  room.reserve(outputs.size());
  for (const Port& port : outputs) room.emplace_back(runs * element_count(port.shape));
  return room;
}

Prepared emitting_outputs(Prepared prepared) {
  for (int output = 0; output < std::ssize(prepared.forward.outputs); ++output) {
    emit_output(prepared.output(output), output);
  }
  return prepared;
}

}  // namespace

KeptOutputs::KeptOutputs(Prepared prepared, const RunSettings& settings, Index runs)
    : batch_size_(runs * prepared.samples_per_run()),
      values_(room_for(prepared.entry.outputs, runs)),
      session_(compile(emitting_outputs(std::move(prepared)), settings, batch_size_)) {}

std::span<const float> KeptOutputs::values(std::size_t output, Index first, Index count) const {
  const Index share = std::ssize(values_[output]) / batch_size_;
  return std::span(values_[output]).subspan(first * share, count * share);
}

void KeptOutputs::write(int output, Index run, std::span<const float> values) const {
  std::ranges::copy(values, values_[output].begin() + run * std::ssize(values));
}

void KeptOutputs::write(int output, Index run, std::span<const std::int64_t> values) const {
  std::ranges::transform(values, values_[output].begin() + run * std::ssize(values),
                         [](std::int64_t value) { return static_cast<float>(value); });
}

}  // namespace circlet
