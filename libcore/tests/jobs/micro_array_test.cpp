// The names by which TFLite Micro registers operators.
#include "jobs/c_export/micro_array.h"

#include <filesystem>

#include "catch.h"

namespace circlet {
namespace {

std::vector<std::string> registrations_for(const std::vector<OperatorCode>& codes) {
  Model model;
  model.buffers.emplace_back();
  model.operator_codes = codes;
  Subgraph& subgraph = model.subgraphs.emplace_back();
  for (std::uint32_t code = 0; code < codes.size(); ++code) subgraph.operators.push_back({code});
  // Neither is committed.
  OutputFile source(std::filesystem::temp_directory_path() / "net.cc");
  OutputFile header(std::filesystem::temp_directory_path() / "net.h");
  return write_micro_array(model, source, header, ignore_warning).registrations;
}

OperatorCode custom_code(const std::string& name) { return {.type = "CUSTOM", .custom_code = name}; }

}  // namespace

TEST_CASE("operators are registered by TFLite Micro's names") {
  CHECK(registrations_for({{.type = "BATCH_MATMUL"},
                           {.type = "L2_POOL_2D"},
                           {.type = "PADV2"},
                           {.type = "RELU6"},
                           {.type = "SELECT_V2"},
                           custom_code("CIRCULAR_BUFFER"),
                           custom_code("SignalPCAN"),
                           custom_code("ethos-u")}) == std::vector<std::string>{"AddBatchMatMul", "AddCircularBuffer",
                                                                                "AddEthosU", "AddL2Pool2D", "AddPCAN",
                                                                                "AddPadV2", "AddRelu6", "AddSelectV2"});
}

TEST_CASE("an operator that TFLite Micro lacks is an error, and never becomes code") {
  CHECK_THROWS_WITH(registrations_for({{.type = "TOPK_V2"}}), Catch::Contains("lacks this operator"));
  CHECK_THROWS_WITH(registrations_for({custom_code("SignalDelay(); //")}), Catch::Contains("has no custom operator"));
}

}  // namespace circlet
