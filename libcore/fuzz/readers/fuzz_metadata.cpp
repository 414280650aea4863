// An input is a model, whose metadata is read, replaced and written.
#include <algorithm>
#include "format/flatbuffer/model_file.h"
#include "format/metadata/data_record.h"
#include "format/metadata/metadata.h"
#include "format/metadata/stored_metadata.h"
#include "harness.h"
#include "model/structure.h"

namespace circlet::fuzz {

void read_input(const Bytes& input) {
  Model model = parse_model(input);
  if (std::ranges::count(check_structure(model), Severity::Error, &Diagnostic::severity) > 0) return;
  for (const Metadata& entry : model.metadata) decode_metadata(model, entry);
  attempt([&] { stored_class_names(model, ignore_warning); });
  attempt([&] { stored_normalization(model, ignore_warning); });
  attempt([&] { store_record(model, stored_record(model, ignore_warning)); });
  const Subgraph& graph = model.subgraphs[0];
  if (graph.inputs.empty() || graph.outputs.empty()) return;
  attempt([&] { store_class_names(model, {"one", "other"}, ignore_warning); });
  attempt([&] { store_normalization(model, {{127.5}, {127.5}}, ignore_warning); });
  write_model(model, model.format, [](std::span<const std::byte>) {});
}

}  // namespace circlet::fuzz
