#include "manual.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <regex>

#include "scratch.h"
#include "term/text.h"

namespace circlet::end_to_end {
namespace {

std::string replaced(const std::string& text, const std::string& pattern, const std::string& replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

std::vector<std::string> pages_in(const std::string& folder, const std::string& extension) {
  std::vector<std::string> pages;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(CIRCLET_SOURCE) / folder)) {
    if (entry.path().extension() == extension) pages.push_back(folder / entry.path().filename());
  }
  std::ranges::sort(pages);
  return pages;
}

struct PageBlock {
  std::string kind, text;
};

// What lies between each line that begins with `open`, and goes on with the block's kind, and the next line `close`.
// Both may be indented.
std::vector<PageBlock> blocks_between(const std::string& text, const std::string& open, const std::string& close) {
  std::vector<PageBlock> blocks;
  bool is_inside = false;
  for (const std::string& line : split(text, '\n')) {
    const std::string mark = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (is_inside && mark == close) {
      is_inside = false;
    } else if (is_inside) {
      blocks.back().text.append(line).append("\n");
    } else if (mark.starts_with(open)) {
      is_inside = true;
      blocks.push_back({mark.substr(open.size()), ""});
    }
  }
  return blocks;
}

Snippet script_snippet(const std::string& script) { return {shell_commands(script), {}}; }

Snippet console_snippet(const std::string& block) {
  std::string script;
  std::vector<std::string> output;
  for (const std::string& line : split(replaced(block, R"(\\\n)", " "), '\n')) {
    if (line.starts_with("$ ")) {
      script.append(line, 2).append("\n");
    } else if (line != "...") {
      output.push_back(line);
    }
  }
  return {shell_commands(script), std::move(output)};
}

std::vector<Snippet> man_snippets(const std::string& page) {
  std::vector<Snippet> snippets;
  for (const PageBlock& block : blocks_between(source_file(page), ".EX", ".EE")) {
    snippets.push_back(
        script_snippet(replaced(replaced(replaced(block.text, R"(\\-)", "-"), R"(\\\(aq)", "'"), R"(\\e)", "\\")));
  }
  return snippets;
}

std::vector<Snippet> markdown_snippets(const std::string& page) {
  std::vector<Snippet> snippets;
  const auto add = [&](const std::vector<std::string>& scripts) {
    for (const std::string& script : scripts) snippets.push_back(script_snippet(script));
  };
  const std::string text = source_file(page);
  for (const auto& [language, block] : blocks_between(text, "```", "```")) {
    if (language == "sh" || language == "bash" || language == "shell") add({block});
    if (language == "console") snippets.push_back(console_snippet(block));
    if (language != "yaml") continue;
    add(matches(block, R"(\brun: (.+))"));
    // pre-commit appends the files that changed.
    for (const std::string& entry : matches(block, R"(\bentry: (.+))")) add({entry + " model.tflite"});
    for (const std::string& list : matches(block, R"(\bcommand: \[([^\]]+)\])")) add({replaced(list, R"(,\s+)", " ")});
  }
  add(matches(text, R"(`(circlet [a-z-]+ \w+\.(?:tflite|circle)[^`]*)`)"));
  add(matches(text, R"(`((?:(?:python3? )?scripts/|\.ci/|cmake --|cpack --)[^`]*)`)"));
  return snippets;
}

// A line with "#" for all that depends on the data. In a table, a lone dot is a zero and a dash is no figure.
std::string wording_of(const std::string& line) {
  static const std::regex figure(R"(\b\d+(?:[,.]\d+)*(?:e[-+]\d+)?(?:%| (?:B|KiB|MiB|GiB)\b)?| [.-](?= |$))"
                                 R"(|\b(?:boot|sandal|sneaker|bolt|nut|left|right|other|idle|walk)\b)");
  return app::join(split(std::regex_replace(line, figure, " # "), ' '), " ");
}

}  // namespace

std::string source_file(const std::string& name) {
  std::ifstream file(std::filesystem::path(CIRCLET_SOURCE) / name);
  if (!file) throw std::runtime_error("cannot read " + name);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> markdown_pages() {
  std::vector<std::string> pages = pages_in("docs", ".md");
  const std::vector<std::string> guides = pages_in("docs/guides", ".md");
  pages.insert(pages.end(), guides.begin(), guides.end());
  pages.insert(pages.begin(), {"README.md", "CONTRIBUTING.md"});
  return pages;
}

std::vector<std::string> man_page_files() { return pages_in("man", ".1"); }

std::vector<std::string> fenced_blocks(const std::string& page, const std::string& language) {
  std::vector<std::string> texts;
  for (const PageBlock& block : blocks_between(source_file(page), "```", "```")) {
    if (block.kind == language) texts.push_back(block.text);
  }
  return texts;
}

std::vector<Snippet> snippets_of(const std::string& page) {
  return page.ends_with(".md") ? markdown_snippets(page) : man_snippets(page);
}

std::string first_missing_line(const std::vector<std::string>& shown, const std::string& printed) {
  std::size_t found = 0;
  for (const std::string& line : split(printed, '\n')) {
    if (found < shown.size() && wording_of(line) == wording_of(shown[found])) ++found;
  }
  return found < shown.size() ? shown[found] : "";
}

std::vector<std::string> shell_commands(const std::string& script) {
  std::vector<std::string> commands;
  for (const std::string& line : split(replaced(script, R"(\\\n)", " "), '\n')) {
    std::vector<std::string> words = split(line, ' ');
    words.erase(std::ranges::find_if(words, [](const std::string& word) { return word[0] == '#'; }), words.end());
    if (!words.empty()) commands.push_back(app::join(words, " "));
  }
  return commands;
}

std::vector<std::string> matches(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

}  // namespace circlet::end_to_end
