// What a device has to feed a model of sound or logs, as `inspect` shows it.
#pragma once

#include <string>
#include <vector>

#include "jobs/inspect/describe_signals.h"
#include "render/json.h"

namespace circlet::app {

// Pairs of a topic and what there is to say of it, for the text and the page.
std::vector<std::vector<std::string>> signal_feed_rows(const SignalFeed& feed);
std::string signal_feed_text(const SignalFeed& feed);
Json signal_feed_json(const SignalFeed& feed);

}  // namespace circlet::app
