// A way to give up a job in the middle of its data.
#pragma once

namespace circlet {

// From now on, the sessions of the calling thread call this ahead of each batch that they only run. It may throw.
void poll_between_batches(void (*poll)());

}  // namespace circlet
