// Reading and editing TFLITE_METADATA, for the files that keep class names and preprocessing in it.
#pragma once

#include <set>
#include <string>

#include "base/diagnostic.h"
#include "format/flatbuffer/table_tree.h"
#include "format/metadata/metadata.h"

namespace circlet {

void warn_of_card(const Warn& warn, Code code, const std::string& message);
// What the metadata says of the first of the inputs or outputs, or of the one at a later position.
ModelCard::Port first_port(const Model& model, std::vector<ModelCard::Port> ModelCard::* ports, const Warn& warn,
                           std::size_t position = 0);
// Empty where the file does not say.
Shape first_shape(const Model& model, std::vector<int> Subgraph::* ports);

// The model's card, or a new one, with an entry for each input and output of subgraph 0, as its readers demand.
// Throws at tables that circlet does not know.
TableTree card_to_edit(const Model& model, const Warn& warn);
void store_card(Model& model, const TableTree& card);

// `ports` is "inputs" or "outputs".
TableTree& first_card(TableTree& card, std::string_view ports);
TableTree& output_card_at(TableTree& card, int position);
// Unless the port says already what it holds.
void describe_content(TableTree& port, TableTree meaning);
void drop_steps(TableTree& port, std::string_view type);

// Of all files that the tree refers to.
std::set<std::string> file_names_in(const TableTree& tree);
bool has_role(const TableTree& file, std::string_view role);
bool has_a_line_a_class(const TableTree& file);

}  // namespace circlet
