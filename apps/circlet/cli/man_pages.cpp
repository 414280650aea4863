#include "cli/man_pages.h"

#include <cctype>

#include "cli/help.h"

namespace circlet::app {
namespace {

constexpr std::string_view overview = R"(.SH DESCRIPTION
circlet takes a deployed model, looks inside it, checks it, shows the memory that training will need,
fine-tunes it and writes a deployable file back.
A MODEL is a circle, tflite or litertlm file, told apart by its identifier bytes, or an nnpackage folder with one model.
.PP
Results go to stdout; progress, warnings and errors go to stderr.
With \fB\-\-json\fR, stdout holds one document with a \fBschema_version\fR of 1.
On failure that document has an \fBerror\fR with a \fBcode\fR and a \fBmessage\fR.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Unless it is empty, turns colour off. Colour and progress bars appear only on a terminal.
.TP
.B COLUMNS
The width that tables fit into. Default: the terminal's, or 120 without one.
.TP
.B TMPDIR
Where decoded images, clips and unpacked data are kept during a run. Default: /tmp.
)";

constexpr std::string_view exit_statuses = R"(.SH EXIT STATUS
.TP
.B 0
Success.
.TP
.B 1
The work failed: a faulty model, bad data, a budget that cannot be met, a loss that is not finite,
or a file that cannot be read or written.
.TP
.B 2
The command line is wrong.
.TP
.B 130, 143
Stopped by SIGINT or SIGTERM.
)";

// Text that roff prints as it is, and that can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string out = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\': out += "\\e"; break;
      case '-': out += "\\-"; break;
      case '\'': out += "\\(aq"; break;
      case '`': out += "\\(ga"; break;
      default: out += letter;
    }
  }
  return out;
}

std::string page_head(const std::string& name, std::string_view summary) {
  std::string title = name;
  for (char& letter : title) letter = static_cast<char>(std::toupper(letter));
  return fmt::format(
      ".\\\" Generated from the declarations in apps/circlet by the generated-docs build target.\n"
      ".TH {} 1 \"\" circlet \"User Commands\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n",
      roff(title), roff(name), roff(summary));
}

std::string example_text(const Example& example) {
  return fmt::format(".PP\n{}:\n.IP\n.EX\n{}\n.EE\n", roff(example.purpose), roff(example.line));
}

std::string flag_text(const Flag& flag) {
  const std::string value = flag.is_switch() ? "" : fmt::format(" \\fI{}\\fR", roff(flag.value_name));
  return fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(flag_names(flag)), value, roff(flag_description(flag)));
}

ManPage program_page(std::span<const Command> commands) {
  std::string text = page_head("circlet", program_summary);
  text +=
      ".SH SYNOPSIS\n.B circlet\nCOMMAND MODEL [FLAGS]\n.br\n.B circlet\n\\-\\-help | \\-\\-version\n.SH COMMANDS\n";
  for (const Command& command : commands) {
    text += fmt::format(".TP\n.BR circlet\\-{} (1)\n{}\n", roff(command.name), roff(command.summary));
  }
  text += fmt::format("{}{}.SH EXAMPLES\n", overview, exit_statuses);
  for (const Command& command : commands) text += example_text(command.examples.front());
  return {"circlet.1", text};
}

ManPage command_page(const Command& command) {
  const std::string name = "circlet-" + command.name;
  std::string text = page_head(name, command.summary);
  text += fmt::format(".SH SYNOPSIS\n.B circlet {}\n{}\n.SH DESCRIPTION\n{}\n.SH OPTIONS\n", roff(command.name),
                      roff(synopsis(command)), roff(command.description));
  for (const FlagGroup& group : command.groups) {
    text += fmt::format(".SS {}\n", roff(group.title));
    for (const Flag& flag : group.flags) text += flag_text(flag);
  }
  text += fmt::format("{}.SH EXAMPLES\n", exit_statuses);
  for (const Example& example : command.examples) text += example_text(example);
  return {name + ".1", text + ".SH SEE ALSO\n.BR circlet (1)\n"};
}

}  // namespace

std::vector<ManPage> man_pages(std::span<const Command> commands) {
  std::vector<ManPage> pages = {program_page(commands)};
  for (const Command& command : commands) pages.push_back(command_page(command));
  return pages;
}

}  // namespace circlet::app
