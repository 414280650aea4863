// Lines on stderr. Messages may hold any bytes.
#pragma once

#include <string>
#include <string_view>

namespace circlet::app {

enum class Verbosity { Quiet, Normal, Verbose };

void set_verbosity(Verbosity verbosity);
// From now on, whatever the verbosity. Status lines end too.
void log_only_errors();

// Only a message that is said to be multiline keeps its line breaks, so that a name cannot pose as a line of ours.
void log_error(std::string_view message, bool is_multiline = false);
void log_hint(std::string_view message);  // follows an error
void log_warning(std::string_view message);
void log_progress(std::string_view message);
void log_detail(std::string_view message);  // only under -v

// Keeps a message's line breaks, and indents what follows one.
std::string printable_message(std::string_view message);

// Whether stderr is a terminal that is to get status lines, at this verbosity.
bool shows_status();
// Draws over the last status line of a terminal; an empty one erases it, as does any line that is logged.
void show_status(std::string_view line);

}  // namespace circlet::app
