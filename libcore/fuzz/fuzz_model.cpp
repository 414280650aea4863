// A libFuzzer target over loading, checking and planning a model, and one step of training where that is small.
// An input is a model file, perhaps followed by `marker` and a script of edits.
#include <algorithm>
#include <random>
#include <string_view>

#include "compile/training_graph.h"
#include "format/flatbuffer/model_file.h"
#include "format/metadata/metadata.h"
#include "graph/primitive.h"
#include "jobs/check/check.h"
#include "jobs/inspect/compare.h"
#include "jobs/inspect/describe.h"
#include "jobs/inspect/weight_statistics.h"
#include "jobs/session/session.h"
#include "model/structure.h"
#include "model_edits.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace circlet::fuzz {
namespace {

constexpr std::string_view marker = "\nedits:";
constexpr Index most_bytes_run = 1 << 20;

class BatchOfOnes : public Batch {
 public:
  Index runs() const override { return 2; }
  Index samples_per_run() const override { return 1; }
  Index samples_in(Index /*run*/) const override { return 1; }
  Index first_sample_of(Index run) const override { return run; }
  void read_input(int /*input*/, Index /*run*/, std::span<float> out) const override { std::ranges::fill(out, 1); }
  void read_input(int /*input*/, Index /*run*/, std::span<Index> out) const override { std::ranges::fill(out, 1); }
  void read_target(const TargetName& /*target*/, Index /*run*/, std::span<float> out) const override {
    std::ranges::fill(out, 1);
  }
};

// Any float constant trains, and a model without one still gets its forward pass.
void plan_and_step(const Model& model) {
  const RunSettings settings{.threads = 1};
  const Selection every_constant{.train = {"**"}};
  const bool trains = !find_constant_uses(model, 0).empty();
  Prepared prepared = prepare(model, settings, trains ? &every_constant : nullptr, ignore_warning);
  const std::vector targets(prepared.entry.outputs.size(), TargetKind::Values);
  const Losses losses = add_losses(prepared.forward, prepared.entry.outputs, targets, {});
  if (trains)
    add_updates(prepared.forward, add_backward(prepared.model, prepared.forward, losses.objective, ignore_warning), {},
                {});
  const Index batch_size = 2 * prepared.samples_per_run();
  Planned planned = compile(std::move(prepared), settings, batch_size);
  planned.plan();
  const Compiled& compiled = planned.compiled;

  const auto is_slow = [&](NodeId id) { return compiled.program.graph[id].primitive->traits.macs > most_bytes_run; };
  if (compiled.layout.total_bytes() > most_bytes_run || std::ranges::any_of(compiled.program.order, is_slow)) return;
  Session(std::move(planned)).step(BatchOfOnes(), 1, kernels::at_step({}, 1));
}

void describe(const Model& model) {
  count_costs(model);
  measure_weights(model);
  compare_models(model, model);
  for (const Metadata& entry : model.metadata) decode_metadata(model, entry);
}

std::size_t file_size_in(const std::uint8_t* data, std::size_t size) {
  return std::min(size, std::string_view(reinterpret_cast<const char*>(data), size).rfind(marker));
}

void try_input(std::span<const std::uint8_t> input) try {
  const std::size_t file_size = file_size_in(input.data(), input.size());
  Model model = parse_model(Bytes(std::vector(input.begin(), input.begin() + file_size)));
  apply_edits(model, input.subspan(std::min(input.size(), file_size + marker.size())));
  // One runtime an input, since each repeats the common checks.
  validate(model, Purpose::Train, {}, static_cast<Runtime>(input.size() % 3));
  if (std::ranges::count(check_structure(model), Severity::Error, &Diagnostic::severity) > 0) return;
  describe(model);
  plan_and_step(model);
} catch (const Error& error) {
  if (error.code() == Code::Internal) throw;
}

}  // namespace
}  // namespace circlet::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  circlet::fuzz::try_input({data, size});
  return 0;
}

// Two times in three it appends an edit, and otherwise it changes bytes.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  using namespace circlet::fuzz;
  std::mt19937 random(seed);
  if (random() % 3 == 0 || size + marker.size() + edit_bytes > most) return LLVMFuzzerMutate(data, size, most);
  if (file_size_in(data, size) == size) size = std::ranges::copy(marker, data + size).out - data;
  std::generate_n(data + size, edit_bytes, [&] { return static_cast<std::uint8_t>(random()); });
  return size + edit_bytes;
}
