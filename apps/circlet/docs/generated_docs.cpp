#include "docs/generated_docs.h"

#include <stdexcept>

#include "cli/completions.h"
#include "cli/man_pages.h"
#include "commands/commands.h"
#include "io/mapped_file.h"
#include "ops/registry.h"
#include "settings/flag_spelling.h"

namespace circlet::app {
namespace {

// "1, 2, 5-9".
std::string positions_text(InputSet positions, int input_count) {
  constexpr int most = 64;
  const auto has = [&](int position) { return position < std::min(input_count, most) && positions.contains(position); };
  std::string text;
  for (int first = 0; first < most; ++first) {
    if (!has(first)) continue;
    int last = first;
    while (has(last + 1)) ++last;
    text += fmt::format("{}{}", text.empty() ? "" : ", ", first);
    if (last < first + 2) continue;
    text += fmt::format("-{}", last);
    first = last;
  }
  return text;
}

std::string operator_table() {
  std::string table = "| Operator | Checked | Runs | Gradient | Parameters | Limits |\n|---|---|---|---|---|---|\n";
  for (const OperatorDefinition& op : all_operators()) {
    const bool runs = op.lower != nullptr;
    std::string parameters = positions_text(op.parameters, op.inputs.most);
    if (op.only_vector_parameters && !parameters.empty()) parameters += ", as a scale or an offset";
    table += fmt::format("| `{}` | yes | {} | {} | {} | {} |\n", op.type, runs ? "yes" : "no",
                         runs && op.has_gradient ? "yes" : "no", parameters, op.limits);
  }
  return table;
}

std::string code_table() {
  std::string table = "| Code | Meaning | What to do |\n|---|---|---|\n";
  for (const CodeInfo& code : all_codes())
    table += fmt::format("| `{}` | {} | {} |\n", code.id, with_flags(code.meaning), with_flags(code.remedy));
  return table;
}

GeneratedPage read_page(const std::string& path) {
  const Bytes bytes = map_file(path);
  return {path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
}

}  // namespace

GeneratedPage with_section(GeneratedPage page, std::string_view name, std::string_view section) {
  const std::string begin = fmt::format("<!-- begin generated: {} -->\n", name);
  const std::string end = fmt::format("<!-- end generated: {} -->\n", name);
  const std::size_t first = page.text.find(begin);
  const std::size_t last = page.text.find(end, first);
  if (last == std::string::npos) {
    throw std::runtime_error(fmt::format("{} needs these two lines, in this order:\n{}{}", page.path, begin, end));
  }
  page.text.replace(first + begin.size(), last - first - begin.size(), section);
  return page;
}

std::vector<GeneratedPage> generated_docs(const std::string& source_folder) {
  std::vector<GeneratedPage> pages{
      with_section(read_page(source_folder + "/docs/operators.md"), "operators", operator_table()),
      with_section(read_page(source_folder + "/docs/diagnostics.md"), "codes", code_table()),
      {source_folder + "/completions/circlet.bash", bash_completion(all_commands())},
      {source_folder + "/completions/circlet.zsh", zsh_completion(all_commands())},
  };
  for (const ManPage& page : man_pages(all_commands())) {
    pages.push_back({source_folder + "/man/" + page.file_name, page.text});
  }
  return pages;
}

}  // namespace circlet::app
