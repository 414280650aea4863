#!/usr/bin/env python3
"""Draw a plan's arenas as SVG: time runs across, and each buffer is a rectangle at its offset.

Reads `circlet plan-memory --json` on stdin. docs/memory.md has the command that makes the README's picture.
"""

import json
import sys
from typing import Any

COLOURS = {
    "trainable": "#5b93d3",
    "frozen": "#b3bcc8",
    "optimizer": "#b494dc",
    "gradient": "#e8736c",
    "activation": "#63b981",
    "backprop": "#f5b04c",
    "disposable_backprop": "#b98a68",
    "layer_scope": "#8fdbe6",
}
LEFT, TOP, WIDTH, HEIGHT = 70, 36, 740, 280
MIB = 1 << 20


def label(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def buffer_boxes(plan: dict[str, Any]) -> list[str]:
    """Every copy of every arena, one above the other, without the steps that load the weights."""
    buffers = [buffer for arena in plan["arenas"] for buffer in arena["buffers"]]
    start = min(buffer["first"] for buffer in buffers if buffer["class"] == "activation")
    across = WIDTH / (1 + max(buffer["last"] for buffer in buffers) - start)
    up = HEIGHT / plan["total_bytes"]
    boxes, floor = [], 0
    for arena in plan["arenas"]:
        for _ in range(arena["copies"]):
            for buffer in arena["buffers"]:
                first = max(buffer["first"], start)
                y = TOP + HEIGHT - (floor + buffer["offset"] + buffer["bytes"]) * up
                width = max(buffer["last"] - first + 1, 0) * across
                x = LEFT + (first - start) * across
                boxes.append(box(x, y, width, buffer["bytes"] * up, COLOURS[buffer["class"]]))
            floor += arena["bytes"]
    return boxes


def legend(plan: dict[str, Any]) -> list[str]:
    used = {buffer["class"] for arena in plan["arenas"] for buffer in arena["buffers"]}
    parts, x = [], LEFT
    for name, colour in COLOURS.items():
        if name in used:
            parts += [box(x, 13, 12, 12, colour), label(x + 17, 24, name)]
            x += 40 + 7 * len(name)
    return parts


def main() -> None:
    plan = json.load(sys.stdin)
    size = f'width="{LEFT + WIDTH + 10}" height="{TOP + HEIGHT + 28}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        f'<rect {size} fill="white"/>',
        box(LEFT, TOP, WIDTH, HEIGHT, "#f3f5f8"),
        '<g stroke="white" stroke-width="0.3">',
        *buffer_boxes(plan),
        "</g>",
        *legend(plan),
        label(LEFT - 6, TOP + 10, f"{plan['total_bytes'] / MIB:.2f} MiB", "end"),
        label(LEFT - 6, TOP + HEIGHT, "0", "end"),
        label(
            LEFT + WIDTH / 2,
            TOP + HEIGHT + 19,
            "The kernel calls of a training step: forward, backward, update",
            "middle",
        ),
        "</svg>",
    ]
    print("\n".join(parts))


if __name__ == "__main__":
    main()
