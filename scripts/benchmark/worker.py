"""A peer's process: worker.py PEER THREADS. It stays alive between turns, since starting one costs seconds.

Each line of stdin is [MODEL, SECONDS] as JSON. The answer is a line with the samples per second over that time, in
which at least one step runs.
"""

import functools
import json
import sys
import time

from graph import BATCH, Graph, Step, random_inputs


def litert_step(model: str, threads: int) -> Step:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model, num_threads=threads)  # XNNPACK is the default delegate
    interpreter.allocate_tensors()
    source, result = interpreter.get_input_details()[0]["index"], interpreter.get_output_details()[0]["index"]
    x = random_inputs(model, 1)

    def step() -> object:
        interpreter.set_tensor(source, x)
        interpreter.invoke()
        return interpreter.get_tensor(result)

    return step


@functools.lru_cache(maxsize=1)
def load(peer: str, threads: int, model: str) -> tuple[Step, int]:
    """A step and the samples that it takes. Only the peer's own framework is imported."""
    if peer == "litert":
        return litert_step(model, threads), 1
    if peer.startswith("torch"):
        import torch_peer

        return torch_peer.make_step(Graph(model), threads, compiled=peer == "torch-compile"), BATCH
    import tf_peer

    return tf_peer.make_step(Graph(model), threads, compiled=peer == "tf-xla"), BATCH


def rate(step: Step, samples: int, seconds: float) -> float:
    steps, begin = 0, time.perf_counter()
    while not steps or time.perf_counter() - begin < seconds:
        step()
        steps += 1
    return steps * samples / (time.perf_counter() - begin)


if __name__ == "__main__":
    for line in sys.stdin:
        model, seconds = json.loads(line)
        print(rate(*load(sys.argv[1], int(sys.argv[2]), model), seconds), flush=True)
