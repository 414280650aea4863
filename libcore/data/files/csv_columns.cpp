#include "data/files/csv_columns.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/diagnostic.h"
#include "data/files/csv_header.h"
#include "data/files/words.h"

namespace circlet {
namespace {

// A model keeps only UTF-8.
std::string storable_name(std::string name) {
  if (!is_utf8(name)) std::ranges::replace_if(name, [](char c) { return (c & 0x80) != 0; }, '?');
  return name;
}

// A header's name as it is compared with a model's.
std::string comparable_name(const std::string& name) { return composed(storable_name(name)); }

Index column_given_to(const char* key, const std::string& path, const CsvLayout& layout, const std::string& label) {
  const std::vector<Index> named = columns_named(layout.header, label);
  if (named.size() == 1) return named[0];
  if (named.size() > 1)
    fail(Code::BadData, "{}: expected one column named {}, found {}", path, in_quotes(label), named.size());
  if (const auto number = as_numeral(label); number && *number < layout.width) return *number;
  fail(Code::BadData, "{}: {}: expected a column named {}, found {}; a column's number from 0 to {} will also do", path,
       Message::naming(key), in_quotes(label), layout.header.empty() ? "no header" : list_some(layout.header),
       layout.width - 1);
}

}  // namespace

WantedColumns wanted_columns(const std::optional<std::string>& list, std::span<const std::string> remembered) {
  if (!list) return {{remembered.begin(), remembered.end()}};
  const std::vector<std::string> names = split_at_commas(*list);
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty()) fail(Code::BadData, "@columns: expected names between commas, found {}", in_quotes(*list));
    if (!seen.insert(name).second) fail(Code::BadData, "@columns has {} twice", in_quotes(name));
  }
  return {names, true};
}

std::vector<Index> find_chosen_columns(const std::string& path, const CsvLayout& layout,
                                       std::span<const std::string> names) {
  std::vector<Index> columns;
  for (const std::string& name : names) {
    columns.push_back(column_given_to("columns", path, layout, name));
    if (std::ranges::count(layout.label_columns, columns.back()) > 0) {
      fail(Code::BadData, "{}: {} holds the labels, so it cannot be among @columns", path, in_quotes(name));
    }
  }
  return columns;
}

std::vector<Index> find_kept_columns(const std::string& path, const CsvLayout& layout, const std::string& list) {
  std::vector<Index> columns;
  for (const std::string& name : split_at_commas(list)) {
    const Index column = column_given_to("keep_columns", path, layout, name);
    if (std::ranges::count(columns, column) > 0) fail(Code::BadData, "@keep_columns has {} twice", in_quotes(name));
    columns.push_back(column);
  }
  return columns;
}

Index count_named(std::span<const std::string> fields, std::span<const std::string> names) {
  std::set<std::string> present;
  for (const std::string& field : fields) present.insert(folded_case(comparable_name(field)));
  return std::ranges::count_if(names,
                               [&](const std::string& name) { return present.contains(folded_case(composed(name))); });
}

std::vector<std::string> names_of_columns(const CsvLayout& layout, std::span<const Index> columns) {
  if (!layout.has_names()) return {};
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Index column : columns) names.push_back(storable_name(layout.header[column]));
  if (are_column_numbers(names) || std::set(names.begin(), names.end()).size() < names.size()) return {};
  return names;
}

std::vector<Index> columns_named(std::span<const std::string> names, const std::string& wanted) {
  std::vector<Index> exact, similar;
  const std::string plain = composed(wanted), folded = folded_case(plain);
  for (Index i = 0; i < std::ssize(names); ++i) {
    const std::string name = composed(names[i]);
    if (folded_case(name) == folded) (name == plain ? exact : similar).push_back(i);
  }
  return exact.empty() ? similar : exact;
}

std::vector<Index> find_label_columns(const std::string& path, const CsvLayout& layout, const std::string& label) {
  std::vector<Index> columns;
  for (std::size_t start = 0; start <= label.size();) {
    // A name may have commas of its own, so the longest that the header has is taken.
    const std::size_t first_end = std::min(label.find(',', start), label.size());
    std::size_t end = label.size();
    const auto name = [&] { return std::string(trimmed(std::string_view(label).substr(start, end - start))); };
    while (end > first_end && columns_named(layout.header, name()).empty()) end = label.rfind(',', end - 1);
    const Index column = column_given_to("label", path, layout, name());
    if (std::ranges::count(columns, column) > 0) fail(Code::BadData, "@label has {} twice", in_quotes(name()));
    columns.push_back(column);
    start = end + 1;
  }
  return columns;
}

std::vector<Index> find_named_columns(const std::string& path, const CsvLayout& layout,
                                      std::span<const std::string> names) {
  std::map<std::string, std::vector<Index>> exact, similar;
  for (const Index column : layout.value_columns) {
    const std::string name = comparable_name(layout.header[column]);
    exact[name].push_back(column);
    similar[folded_case(name)].push_back(column);
  }
  std::set<std::string> wanted;
  for (const std::string& name : names) wanted.insert(composed(name));
  std::vector<Index> columns;
  std::vector<std::string> missing;
  for (const std::string& name : names) {
    std::vector<Index> found = exact[composed(name)];
    if (found.empty()) {
      found = similar[folded_case(composed(name))];
      std::erase_if(found, [&](Index column) { return wanted.contains(comparable_name(layout.header[column])); });
    }
    if (found.size() > 1)
      fail(Code::BadData, "{}: expected one column named {}, found {}", path, in_quotes(name), found.size());
    found.empty() ? missing.push_back(name) : columns.push_back(found[0]);
  }
  if (missing.empty()) return columns;
  fail(Code::BadData,
       "{}: the model reads its columns by name, and {} {} missing{}; the header has {}. Add or rename {}; a table "
       "without a header is read in order",
       path, list_some(missing), missing.size() == 1 ? "is" : "are",
       layout.label_columns.empty() ? "" : " besides the label", list_some(layout.header),
       missing.size() == 1 ? "it" : "them");
}

}  // namespace circlet
