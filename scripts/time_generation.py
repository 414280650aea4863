#!/usr/bin/env python3
"""Time greedy generation in circlet and in LiteRT, on one prefill/decode .tflite file and the same threads.

Needs the ai-edge-litert package. Each side runs in a process of its own, in turns, and its best round counts. LiteRT
gets the tokens that circlet chose, so both do the same work. Prints a Markdown table.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

PROMPT = "Write a long story about a lighthouse keeper who finds a map."


@dataclass
class Timing:
    first_token_seconds: float  # from the opened file: preparing it, and the prompt
    tokens_per_second: float  # of the later ones
    agreeing_tokens: int  # that this side also finds likeliest
    peak_mib: float = 0


def run_measured(command: list[str], given: str = "") -> tuple[Any, float]:
    """The JSON that a command prints, and its peak resident memory in MiB."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin and process.stdout
        process.stdin.write(given)
        process.stdin.close()
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return json.loads(printed), usage.ru_maxrss / 1024


def time_litert(model: Path, threads: int, prompt: list[int], answer: list[int]) -> Timing:
    """Through CompiledModel, with each cache's one buffer as input and output, so that none is copied."""
    from ai_edge_litert.compiled_model import CompiledModel
    from ai_edge_litert.cpu_options import CpuOptions
    from ai_edge_litert.options import Options

    start = time.perf_counter()
    compiled = CompiledModel.from_file(str(model), options=Options(cpu_options=CpuOptions(num_threads=threads)))
    names = [name for name in compiled.get_input_tensor_details("decode") if "cache" in name]
    caches = {name: compiled.create_input_buffer_by_name("decode", name) for name in names}
    for buffer in caches.values():
        buffer.write(np.zeros(buffer.get_tensor_details()["shape"], np.float32))
    shapes = {
        key: compiled.get_input_tensor_details(key)["mask"]["shape"][-2:] for key in compiled.get_signature_list()
    }
    fed = {
        key: {name: compiled.create_input_buffer_by_name(key, name) for name in ("tokens", "input_pos", "mask")}
        for key in shapes
    }
    logits = compiled.create_output_buffer_by_name("decode", "logits")
    vocabulary = logits.get_tensor_details()["shape"][-1]

    def call(key: str, tokens: list[int], first: int) -> None:
        length, places = shapes[key]
        positions = np.arange(first, first + length, dtype=np.int32)
        fed[key]["tokens"].write(np.array(tokens + [0] * (length - len(tokens)), np.int32))
        fed[key]["input_pos"].write(positions)
        fed[key]["mask"].write(np.where(np.arange(places) <= positions[:, None], 0, -1e30).astype(np.float32))
        compiled.run_by_name(key, fed[key] | caches, caches | ({"logits": logits} if key == "decode" else {}))

    prefills = sorted((key for key in shapes if key.startswith("prefill")), key=lambda key: shapes[key][0])
    done = 0
    while left := prompt[done:-1]:
        key = next((key for key in prefills if shapes[key][0] >= len(left)), prefills[-1])
        call(key, left[: shapes[key][0]], done)
        done += min(len(left), shapes[key][0])
    times, agreeing = [], 0
    for offset, (token, following) in enumerate(zip(prompt[-1:] + answer[:-1], answer, strict=True)):
        call("decode", [token], done + offset)
        agreeing += int(logits.read(vocabulary, np.float32).argmax() == following)
        times.append(time.perf_counter())
    return Timing(times[0] - start, (len(times) - 1) / (times[-1] - times[0]), agreeing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--tokenizer", type=Path, help="by default, the folder 'tokenizer' beside the model")
    parser.add_argument("--circlet", default="build/release/circlet")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--prompt", default=PROMPT)
    parser.add_argument("--max-tokens", type=int, default=128)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--as-litert", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.as_litert:
        answer = json.load(sys.stdin)
        print(json.dumps(asdict(time_litert(args.model, args.threads, answer["prompt_tokens"], answer["tokens"]))))
        return

    shared = [str(args.model), "--threads", str(args.threads)]
    tokenizer = str(args.tokenizer or args.model.with_name("tokenizer"))
    asked = ["--tokenizer", tokenizer, "--prompt", args.prompt, "--max-tokens", str(args.max_tokens), "--json", "-q"]
    sides: dict[str, list[Timing]] = {"circlet": [], "LiteRT": []}
    for _ in range(args.rounds):
        answer, peak = run_measured([args.circlet, "predict", *shared, *asked])
        tokens = len(answer["tokens"])
        if tokens < 2:
            sys.exit("the answer has a single token; give another prompt")
        sides["circlet"].append(
            Timing(answer["first_token_seconds"], (tokens - 1) / answer["later_tokens_seconds"], tokens, peak)
        )
        timing, peak = run_measured([sys.executable, __file__, *shared, "--as-litert"], json.dumps(answer))
        sides["LiteRT"].append(Timing(**timing | {"peak_mib": peak}))

    print(f"{len(answer['prompt_tokens'])} tokens of prompt and {tokens} of answer, on {args.threads} threads.\n")
    print("| | First token | Tokens a second | Peak memory | Same choice of token |\n|---|--:|--:|--:|--:|")
    for side, runs in sides.items():
        first, rate = min(run.first_token_seconds for run in runs), max(run.tokens_per_second for run in runs)
        peak = min(run.peak_mib for run in runs)
        print(f"| {side} | {first:.2f} s | {rate:.1f} | {peak:.0f} MiB | {runs[0].agreeing_tokens} of {tokens} |")


if __name__ == "__main__":
    main()
