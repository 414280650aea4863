// The frame of every HTML report: one file, which may load nothing from elsewhere.
#pragma once

#include <string>
#include <string_view>

#include "render/json.h"

namespace circlet::app {

struct HtmlPage {
  std::string title;        // any bytes
  std::string body;         // markup, whose text has been through xml_text()
  Json data;                // the script's global `data`
  std::string_view style;   // follows web/page.css
  std::string_view script;  // follows web/page.js
};

// A page gets passed on, so of an absolute path it shows only the last part. The path may follow "NAME=".
std::string shown_path(const std::string& path);

std::string html_text(const HtmlPage& page);

}  // namespace circlet::app
