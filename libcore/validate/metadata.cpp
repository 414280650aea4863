// ONE's three tables, and the front end that a model remembers.
#include <algorithm>

#include "data/sound/front_end.h"
#include "format/flatbuffer/word_tables.h"
#include "format/metadata/metadata.h"
#include "validate/findings.h"

namespace circlet {
namespace {

using namespace word_tables;

Table read_sources(Rest data) {
  Table table = read_table(data, 1);
  for (const auto& [key, name] : table) {
    if (name.empty() || name.back() != std::byte{0})
      fail(Code::BadMetadata, "expected a NUL at the end of name {}, found none", key);
  }
  return table;
}

void check_origins(Rest data, const std::optional<Table>& sources) {
  for (auto [op, ids] : read_table(data, word_bytes)) {
    while (sources && !ids.empty()) {
      const std::uint32_t id = take_word(ids);
      if (!sources->contains(id))
        fail(Code::BadMetadata, "operator {} has the source {}; expected one in ONE_source_table", op, id);
    }
  }
}

void check_plan(Rest data) {
  for (const auto& [node, words] : read_table(data, word_bytes)) {
    if (words.empty()) fail(Code::BadMetadata, "entry {} is empty; expected its place in the execution order", node);
  }
}

void check_front_end(const Model& model, std::vector<Diagnostic>& found) try {
  const Metadata* entry = find_metadata(model, record_entry);
  if (entry == nullptr || entry->buffer >= model.buffers.size()) return;
  const SignalSettings signals = stored_record(model, ignore_warning).signals;
  make_front_end(signals.features, signals.sample_rate.value_or(default_sample_rate));
} catch (const Error& error) {
  found.push_back({.code = Code::BadMetadata,
                   .message = compose("metadata '{}': {}", record_entry, error.message()),
                   .severity = Severity::Warning});
}

}  // namespace

std::vector<Diagnostic> check_metadata(const Model& model) {
  std::vector<Diagnostic> found;
  const auto check = [&](std::string_view name, const auto& check_data) {
    const Metadata* entry = find_metadata(model, name);
    if (entry == nullptr || entry->buffer >= model.buffers.size()) return;
    try {
      const Index copies = std::ranges::count(model.metadata, name, &Metadata::name);
      if (copies > 1) fail(Code::BadMetadata, "it is there {} times; expected it once", copies);
      const Bytes& data = model.buffers[entry->buffer].data;
      check_data(Rest(data.data(), data.size()));
    } catch (const Error& error) {
      found.push_back({error.code(), compose("metadata '{}': {}", name, error.message())});
    }
  };
  std::optional<Table> sources;
  check("ONE_source_table", [&](Rest data) { sources = read_sources(data); });
  check("ONE_op_table", [&](Rest data) { check_origins(data, sources); });
  check("ONE_execution_plan_table", check_plan);
  check_front_end(model, found);
  return found;
}

}  // namespace circlet
