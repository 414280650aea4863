"""Measure models that are exported as C on an emulated Cortex-M4F, beside TFLite Micro's arena on this machine.

Needs `scripts/install-deps.sh --board` and the tflite-micro package. Prints a Markdown row a case.
"""

import argparse
import json
import math
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from try_offline_plan import measure as measure_tflite_micro

SCRIPTS = Path(__file__).resolve().parent
EMULATE = SCRIPTS.parent / "examples/firmware/emulate.sh"
COLUMNS = [
    "Arena",
    "Inputs and outputs",
    "TFLite Micro's arena",
    "Flash",
    "Of it, constants",
    "Stack, bytes",
    "Instructions, millions",
    "For each multiply-add",
]


def run(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def port_facts(header: str, side: str, fact: str) -> list[str]:
    return re.findall(rf"#define MODEL_{side}\d+_{fact} (\w+)", header)


def noise(c_type: str, size: int, random: np.random.Generator) -> bytes:
    """Wide integers are zeros, since they may be indexes."""
    if c_type == "float":
        return random.random(size // 4, np.float32).tobytes()
    return random.bytes(size) if c_type in ("int8_t", "uint8_t", "int16_t") else bytes(size)


def buffer_list(name: str, contents: list[bytes], const: str = "const") -> str:
    lines = [
        f"static {const} unsigned char {name}{index}[] __attribute__((aligned(16))) = {{{','.join(map(str, data))}}};\n"
        for index, data in enumerate(contents)
    ]
    names = ", ".join(f"{name}{index}" for index in range(len(contents)))
    return f"{''.join(lines)}static {const} void* const {name}[] = {{{names}}};\n"


def sample_header(header: str) -> str:
    """Seeded noise as inputs, and zeros as targets."""
    random = np.random.default_rng(0)
    ports = zip(port_facts(header, "INPUT", "TYPE"), port_facts(header, "INPUT", "BYTES"), strict=True)
    text = buffer_list("inputs", [noise(c_type, int(size), random) for c_type, size in ports])
    if shapes := re.findall(r"targets\[\d+\]: \w+ \[([\d, ]*)\]", header):
        targets = [bytes(4 * math.prod(map(int, re.findall(r"\d+", shape)))) for shape in shapes]
        return f"{text}#define TRAINS\n{buffer_list('targets', targets)}"
    return text + buffer_list("outputs", [bytes(int(size)) for size in port_facts(header, "OUTPUT", "BYTES")], const="")


def flash_bytes(link_map: str) -> int:
    """What the linker took from the model and from libraries, which leaves out the board and the sample."""
    placed = link_map.partition("Linker script and memory map")[2]
    sections = re.findall(r"^ \.(?:text|rodata|data)\S*\s+0x\w+\s+(0x\w+) (.+)$", placed, re.MULTILINE)
    return sum(int(size, 16) for size, source in sections if source.endswith(("-model.o", ".o)")))


def kib(size: int) -> str:
    return f"{size / 1024:.1f}"


def row(circlet: str, case: str, folder: Path) -> str:
    model, *flags = shlex.split(case)
    report = json.loads(run(circlet, "export", model, *flags, "-o", folder / "model.c", "--json"))["c"]
    header = (folder / "model.h").read_text()
    (folder / "sample.h").write_text(sample_header(header))
    # With -save-temps, the map names each object after its source.
    log = run(EMULATE, SCRIPTS / "measure_board.c", "model.c", "-save-temps", "-Wl,-Map=firmware.map", folder=folder)
    instructions, stack = map(int, log.splitlines()[-1].split())
    trains = "train_macs" in report
    multiply_adds = report["train_macs" if trains else "predict_macs"]
    interpreter = None if trains else measure_tflite_micro(Path(model)).get("allocation total")
    cells = [
        f"`{Path(model).stem}`",
        "train" if trains else "predict",
        kib(report["arena_bytes"]),
        kib(sum(int(size) for side in ("INPUT", "OUTPUT") for size in port_facts(header, side, "BYTES"))),
        kib(int(interpreter)) if interpreter else "",
        kib(flash_bytes((folder / "firmware.map").read_text())),
        kib(report["constant_bytes"]),
        f"{stack:,}",
        f"{instructions / 1e6:.1f}",
        f"{instructions / multiply_adds:.2f}" if multiply_adds else "",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", metavar="'MODEL [FLAGS]'", help="a model, with any flags of export")
    parser.add_argument("--circlet", default="build/release/circlet")
    arguments = parser.parse_args()
    print(f"| Model | Call | {' | '.join(COLUMNS)} |\n|---|---|{'--:|' * len(COLUMNS)}")
    for case in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            print(row(arguments.circlet, case, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
