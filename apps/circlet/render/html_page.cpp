#include "render/html_page.h"

#include <fmt/core.h>

#include "embedded/page_css.h"
#include "embedded/page_js.h"
#include "io/paths.h"
#include "render/escape.h"

namespace circlet::app {

std::string shown_path(const std::string& path) {
  if (path.starts_with('/')) return file_name_of(path);
  const std::size_t mark = path.find("=/");
  return mark == std::string::npos ? path : path.substr(0, mark + 1) + file_name_of(path);
}

std::string html_text(const HtmlPage& page) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{}</title>
<style>
{}{}</style>
</head>
<body>
{}
<script id="data" type="application/json">{}</script>
<script>
{}{}</script>
</body>
</html>
)",
                     xml_text(page.title), embedded::page_css, page.style, page.body, script_text(page.data),
                     embedded::page_js, page.script);
}

}  // namespace circlet::app
