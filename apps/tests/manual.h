// The commands that the README, the docs and the man pages show.
#pragma once

#include <string>
#include <vector>

namespace circlet::end_to_end {

struct Snippet {
  // What a reader would run one after another, each on one line and without comments.
  std::vector<std::string> commands;
  // The lines that the page shows them to print.
  std::vector<std::string> output;
};

// A file of the source tree.
std::string source_file(const std::string& name);

// README.md, CONTRIBUTING.md, docs/*.md and docs/guides/*.md.
std::vector<std::string> markdown_pages();
std::vector<std::string> man_page_files();

// The contents of a Markdown page's fenced blocks in one language.
std::vector<std::string> fenced_blocks(const std::string& page, const std::string& language);

// Of Markdown: sh, bash and console blocks and the commands in YAML blocks, in the page's order, and then commands in
// the running text that name a model file or a script. Of a man page: the examples.
std::vector<Snippet> snippets_of(const std::string& page);

// Joins continued lines, and drops comments and extra spaces.
std::vector<std::string> shell_commands(const std::string& script);

// The first of the shown lines that is not printed after the one before it, or an empty string. Numbers, the units of
// sizes, the names of the manual's classes and the widths of columns may differ.
std::string first_missing_line(const std::vector<std::string>& shown, const std::string& printed);

// The text of each match's first group.
std::vector<std::string> matches(const std::string& text, const std::string& pattern);

}  // namespace circlet::end_to_end
