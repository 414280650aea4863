// Where values pass between the caller's buffers, which hold the ports' own types, and a program.
#pragma once

#include "backends/c/site.h"
#include "graph/primitive.h"
#include "model/port.h"
#include "passes/program.h"

namespace circlet::c {

// Whether C has a type for the port's elements.
bool is_passable(const Port& port);
// The caller's elements are the node's as they lie.
bool lies_as_given(const Node& input, const Port& port);

// An output whose codes exist as bytes takes those, so that their floats need no room.
void give_codes_directly(Program& program, std::span<const Port> outputs);

void emit_port(const prim::Input& input, const Port& port, Site& site);
void emit_port(const prim::InputCodes& input, const Port& port, Site& site);
// Of an output with several scales, the node's input is its codes already.
void emit_port(const prim::Output& output, const Port& port, Site& site);

}  // namespace circlet::c
