#include "commands/predict/kept_cells.h"

#include <algorithm>

#include "data/files/csv_numbers.h"
#include "data/files/words.h"
#include "render/escape.h"
#include "term/text.h"

namespace circlet::app {

KeptText::KeptText(const KeptColumns& kept) : kept_(kept) {
  columns_.reserve(kept.names.size());
  for (const std::string& name : kept.names) columns_.emplace_back(shorten(printable(name), NameColumn::widest));
  for (std::size_t at = 0; at < kept.cells.size(); ++at) columns_[at % columns_.size()].widen(kept.cells[at]);
}

std::string KeptText::titles() const {
  std::string text;
  for (const NameColumn& column : columns_) text += column.title();
  return text;
}

std::string KeptText::cells(Index sample) const {
  std::string text;
  for (std::size_t column = 0; column < columns_.size(); ++column)
    text += columns_[column].cell(kept_.of(sample)[column]);
  return text;
}

std::string titles_around(const KeptColumns& kept, std::string_view before, std::string_view after) {
  const std::vector<std::string> taken = split_at_commas(fmt::format("{},{}", before, after));
  std::string text;
  for (const std::string& name : kept.names) {
    std::string title = name;
    while (std::ranges::count(taken, title) > 0 || (title != name && std::ranges::count(kept.names, title) > 0))
      title.insert(0, "data_");
    text.append(csv_text(title)).append(",");
  }
  return fmt::format("{},{}{}", before, text, after);
}

std::string kept_csv_fields(const KeptColumns& kept, Index sample) {
  std::string text;
  for (const std::string& cell : kept.of(sample)) {
    // A negative number is no formula, and an apostrophe would spoil it.
    text.append(parse_csv_number(cell) ? fmt::format(R"("{}")", cell) : csv_text(cell)).append(",");
  }
  return text;
}

bool is_ascii(const KeptColumns& kept) {
  const auto is_plain = [](const std::string& text) { return is_ascii(text); };
  return std::ranges::all_of(kept.names, is_plain) && std::ranges::all_of(kept.cells, is_plain);
}

Json kept_json(const KeptColumns& kept, Index sample) {
  if (kept.names.empty()) return {};
  Json object = Json::object({});
  for (std::size_t column = 0; column < kept.names.size(); ++column)
    object.add_escaped(kept.names[column], kept.of(sample)[column]);
  return object;
}

}  // namespace circlet::app
