#include "jobs/pack/buffer_list.h"

#include <utility>

#include "base/diagnostic.h"
#include "catch.h"

namespace circlet {
namespace {

// The buffers as "name first-last bytes;", or the error.
std::string outcome(const std::string& text) try {
  std::string listed;
  for (const auto& buffer : read_buffer_list("b.csv", Bytes(std::vector<char>(text.begin(), text.end())))) {
    listed += fmt::format("{} {}-{} {};", buffer.name, buffer.first, buffer.last, buffer.bytes);
  }
  return listed;
} catch (const Error& error) {
  return error.what();
}

TEST_CASE("A buffer list reads the same however it was saved") {
  for (const char* text : {
           "id,lower,upper,size\na,0,2,8\nb,1,3,16\n",
           "id,lower,upper,size\ra,0,2,8\rb,1,3,16",
           "\xef\xbb\xbfid;lower;upper;size\r\na;0;2;8\r\n;;;\r\n\r\nb;1;3;16\r\n",
           "Buffers, by size\n\nSize\tnote\tID\tUpper\tLower\n8\t\ta\t2\t0\n16\tx, y\tb\t3\t1\n",
           "\"id\";\"lower\";\"upper\";\"size\";\"note\"\n\"a\";0;2;8;\"two\nlines\"\n\"b\";1;3;\"16\"",
           "id, lower, upper, size, alignment\n a , 0, 2, 8.0, 1,\nb, 1, 3, 16\n",
       }) {
    CAPTURE(text);
    CHECK(outcome(text) == "a 0-1 8;b 1-2 16;");
  }
  CHECK(outcome("id,lower,upper,size\n\"x,\"\"y\"\"\",4,5,0\n") == "x,\"y\" 4-4 0;");
  CHECK(outcome("id,lower,upper,size\n").empty());
}

TEST_CASE("A faulty buffer list is refused with the line and the value") {
  const std::string header = "id,lower,upper,size\r\n\r\n";
  const std::pair<std::string, std::string> cases[] = {
      {"", "expected a header"},
      {"\xff\xfei", "UTF-16"},
      {"id,lower,size\n", "line 1: expected the columns id, lower, upper and size once each, found none named upper"},
      {"id,lower,upper,size,Size\n", "several named size"},
      {"id,lower,upper,size,alignment\na,0,1,8,64\n", "line 2: expected alignment to be 1"},
      {header + "a,0,2,1.024\n", "found '1.024'"},
      {header + "a,0,2,1,024\n", "line 3: expected 4 fields"},
      {header + "a,-1,2,8\n", "line 3: expected lower"},
      {header + "a,2,2,8\n", "line 3: expected upper to be above lower (2)"},
      {header + "a,0,2\n", "line 3: expected size"},
      {header + "a,0,2,8\nb,1,3,4\nTotal,1,5,12\n", "line 5: expected a buffer, found the total"},
      {header + ",0,2,8\n", "line 3: expected id"},
      {header + "a,0,2,8\na,0,2,8\n", "line 4: expected id to be different from that on line 3"},
      {header + "\"a,0,2,8\nb,0,2,8\n", "line 3: a quote"},
      {header + "a,0,2,99999999999999999999\n", "found '99999999999999999999'"},
      {header + "a,0,2,4000000000000000000\nb,0,2,4000000000000000000\n", "line 4: the sizes"},
  };
  for (const auto& [text, words] : cases) {
    const std::string message = outcome(text);
    CAPTURE(text, message);
    CHECK(message.find(words) != std::string::npos);
  }
}

}  // namespace
}  // namespace circlet
