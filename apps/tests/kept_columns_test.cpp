// predict --keep-columns, and the results of a model of values.
#include <fmt/core.h>

#include "catch.h"
#include "data_sets.h"

namespace circlet::end_to_end {
namespace {

const std::string on_kept_table = "predict mlp.tflite --data table.csv --columns a,b,c,d ";

}  // namespace

TEST_CASE_METHOD(Scratch, "kept columns: cells stay text, and stay with their rows") {
  write("table.csv",
        "Export of Monday\n\n\"I\"\"d\";a;b;c;d;class\n007;-1,5;2;3;4;=1+1\n# a pause\n\n\"I\"\"d\";a;b;c;d;class\n"
        "\"x;é\";5,5;6;7;8;\n");
  const std::string command = on_kept_table + "--keep-columns 0,A,class --top 2";
  const Document found = json(command + " -o out.csv");
  CHECK(found.text("/predictions/1/columns/I\"d") == "007");
  CHECK(found.text("/predictions/0/columns/class") == "=1+1");
  CHECK(found.text("/predictions/2/columns/I\"d") == "x;é");
  CHECK(found.text("/predictions/3/columns/class").empty());

  const std::vector<std::string> lines = split(read("out.csv"), '\n');
  REQUIRE(lines.size() == 5);
  CHECK(lines[0] ==
        "\uFEFF"
        R"(file,"I""d","a","data_class",class,score)");
  CHECK(lines[1].starts_with(R"("0","007","-1,5","'=1+1",)"));
  CHECK(lines[4].starts_with(R"("1","x;é","5,5","",)"));
  CHECK(text(command).starts_with("Sample  I\"d  a     class  Class  Score\n0       007  -1,5  =1+1   "));
}

TEST_CASE_METHOD(Scratch, "kept columns: a window has the cells of its first row") {
  write("table.csv", "time,a,b\nt0,1,2\nt1,3,4\nt2,5,6\nt3,7,8\nt4,9,9\n");
  const Document found = json("predict mlp.tflite --data table.csv --columns a,b --window 2 --keep-columns time");
  for (const std::string row : {"/predictions/0/", "/predictions/1/"})
    CHECK(found.text(row + "columns/time") == fmt::format("t{}", found.text(row + "row")));
}

TEST_CASE_METHOD(Scratch, "kept columns: a model of values gives each under its column's name") {
  std::string table = "id,a,b,c,d,volts,heat\n";
  for (int row = 0; row < 8; ++row) table += fmt::format("m{0},{0},1,0.{0},2,{0}.5,-{0}.25\n", row);
  write("table.csv", table);
  const std::string train = "train mlp.tflite --data table.csv --columns a,b,c,d --new-head --lr 0.01 -o out.tflite ";
  const std::string predict = "predict out.tflite --data table.csv --keep-columns id -o out.csv -o out.npy";

  text(train + "--label volts");
  const Floats one = json(predict).column("/predictions", "value");
  CHECK(one == read_npy("out.npy").values);
  CHECK(read("out.csv").starts_with("file,\"id\",value\n\"0\",\"m0\","));

  text(train + "--label volts,heat");
  const Floats two = json(predict).column("/predictions", "value");
  CHECK(two == read_npy("out.npy").values);
  CHECK(read("out.csv").starts_with("file,\"id\",name,value\n\"0\",\"m0\",\"volts\","));
  CHECK(contains(read("out.csv"), R"("7","m7","heat",)"));
}

TEST_CASE_METHOD(DataSets, "kept columns: what cannot be kept is refused, and nothing is written") {
  write("table.csv", "id,a,b,c,d\nm,1,2,3,4\n");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {on_kept_table + "--keep-columns name -o out.csv", "--keep-columns: expected a column named 'name'"},
      {on_kept_table + "--keep-columns id,0 -o out.csv", "twice"},
      {on_kept_table + "--keep-columns id -o out.npy", "add -o OUT.csv"},
      {"predict mlp.tflite --input mlp_x.npy --keep-columns id -o out.csv", "needs a CSV table"}};
  for (const auto& [command, message] : cases) CHECK(contains(run(command).err, message));
  CHECK(contains(
      shell("cat table.csv | circlet predict mlp.tflite --data /dev/stdin --columns a,b,c,d --keep-columns id").err,
      "save it as a file"));
  CHECK_FALSE(files().contains("out.csv"));
}

}  // namespace circlet::end_to_end
