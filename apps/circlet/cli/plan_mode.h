// Whose memory plan-memory shows.
#pragma once

namespace circlet::app {

// Whose memory a plan shows: circlet's while it trains, or an interpreter's.
enum class PlanMode { Train, Inference };

}  // namespace circlet::app
