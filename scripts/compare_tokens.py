#!/usr/bin/env python3
"""Compares circlet's tokens, and the text that they decode to, with those of transformers on seeded, varied lines.

    cmake --build --preset release --target tokenize_texts
    scripts/compare_tokens.py build/release/tokenize_texts FOLDER_OR_MODEL...

transformers reads a folder's tokenizer.json as it stands. For a SentencePiece .model it reads the folder around it,
and imitates SentencePiece's normalizer. A line on which it departs from the sentencepiece package is counted apart.
So is one with the same tokens in another order: their scores tie, and rounding decides.
"""

import argparse
import random
import re
import subprocess
import sys
import unicodedata
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor
from transformers import AutoTokenizer, PreTrainedTokenizerFast

ROOT = Path(__file__).resolve().parent.parent
BLOCKS = {
    "Latin": (0xA1, 0x17F),
    "Greek": (0x391, 0x3C9),
    "Cyrillic": (0x410, 0x44F),
    "Hebrew": (0x5D0, 0x5EA),
    "Arabic": (0x621, 0x669),
    "Devanagari": (0x905, 0x96F),
    "Thai": (0xE01, 0xE59),
    "kana": (0x3041, 0x30FF),
    "Han": (0x4E00, 0x5FFF),
    "Hangul": (0xAC00, 0xD7A3),
    "punctuation": (0x2010, 0x2027),
    "numerals": (0x2150, 0x2182),
    "full width": (0xFF01, 0xFF5E),
    "emoji": (0x1F600, 0x1F64F),
}
SPACES = "     \t\n\n\r\u00a0\u2003\u2028\u3000"
ODDITIES = [
    *("I'm", "THEY'LL", "don't", "it's'", "we\u2019ve", "3.14159", "1,000,000", "0x7fff", "2026-01-31", "x\u00b2"),
    *("\U0001f469\u200d\U0001f4bb", "\U0001f44d\U0001f3fd", "\U0001f1f0\U0001f1f7", "\u2764\ufe0f", "\ufb01n"),
    *("e\u0301", "a\u0323\u0302", "o\u0308\u0304", "https://example.org/a?b=c", "<|", "|>", "<", "....", "\r\n"),
]


def fragment(chance: random.Random, prose: list[str], special: list[str]) -> str:
    kind = chance.randrange(8)
    if kind == 0:
        return "".join(chance.choices(SPACES, k=chance.randint(1, 4))) * chance.choice((1, 1, 7))
    if kind == 1:
        return str(chance.randrange(10 ** chance.randint(1, 12)))
    if kind == 2:
        return chance.choice(ODDITIES)
    if kind == 3:
        return chance.choice(special)
    if kind == 4:
        return chance.choice(prose)
    first, last = chance.choice(list(BLOCKS.values()))
    word = "".join(chr(chance.randint(first, last)) for _ in range(chance.randint(1, 8)))
    return unicodedata.normalize("NFD", word) if kind == 5 else word


def varied_lines(count: int, special: list[str]) -> list[str]:
    """A quarter each of this project's prose and code, and the rest mixed from fragments."""
    chance = random.Random(1)
    prose, code = (
        [line for path in sorted(ROOT.glob(files)) for line in path.read_text().splitlines(keepends=True)]
        for files in ("docs/*.md", "libcore/base/*")
    )
    lines = ["", *chance.choices(prose, k=count // 4), *chance.choices(code, k=count // 4)]
    while len(lines) < count:
        parts = (fragment(chance, prose, special) + chance.choice(("", " ")) for _ in range(chance.randint(1, 10)))
        lines.append("".join(parts))
    return lines


def circlet_results(program: Path, tokenizer: Path, lines: list[str]) -> list[tuple[list[int], str]]:
    texts = b"".join(b"%d\n%b" % (len(text), text) for text in map(str.encode, lines))
    printed = subprocess.run([program, tokenizer], input=texts, stdout=subprocess.PIPE, check=True).stdout.decode()
    rows = (line.split(":") for line in printed.splitlines())
    return [(list(map(int, tokens.split())), bytes.fromhex(text).decode(errors="replace")) for text, tokens in rows]


def reference_result(reference: Any, line: str, is_sentencepiece: bool) -> tuple[list[int], str]:
    plain = reference.encode(line, add_special_tokens=False)
    text = reference.decode(plain, clean_up_tokenization_spaces=False)
    if not is_sentencepiece:
        return reference.encode(line), text
    # A .model adds its start token, and no end token as T5's class does.
    return ([] if reference.bos_token_id is None else [reference.bos_token_id]) + plain, text


def own_tokens(model: Any, line: str, special: list[str]) -> list[int]:
    """What the sentencepiece package makes of the text between the special tokens."""
    tokens = [model.bos_id()] if model.bos_id() >= 0 else []
    for part in re.split(f"({'|'.join(map(re.escape, special))})", line):
        tokens += [model.piece_to_id(part)] if part in special else model.encode(part)
    return tokens


def compare(program: Path, tokenizer: Path, count: int) -> bool:
    is_sentencepiece = tokenizer.suffix == ".model"
    reference: Any
    if is_sentencepiece:
        reference = AutoTokenizer.from_pretrained(tokenizer.parent)
        special = [token for token in (reference.bos_token, reference.eos_token, reference.unk_token) if token]
    else:
        reference = PreTrainedTokenizerFast.from_pretrained(tokenizer)
        special = sorted(reference.get_added_vocab())
    lines = varied_lines(count, special)
    other_tokens = other_texts = departures = ties = 0
    model = SentencePieceProcessor(model_file=str(tokenizer)) if is_sentencepiece else None
    for line, got in zip(lines, circlet_results(program, tokenizer, lines), strict=True):
        want = reference_result(reference, line, is_sentencepiece)
        if model is not None and want[0] != got[0] == own_tokens(model, line, special):
            departures += 1
            continue
        if model is not None and got[0] != want[0] and sorted(got[0]) == sorted(own_tokens(model, line, special)):
            ties += 1
            continue
        if got != want and other_tokens + other_texts < 3:
            print(f"{line!a}\n  circlet      {got!a}\n  transformers {want!a}")
        other_tokens += got[0] != want[0]
        other_texts += got[1] != want[1]
    print(f"{tokenizer}: of {len(lines)} lines, {other_tokens} have other tokens and {other_texts} decode otherwise")
    if departures:
        print(f"  {departures} more have the tokens of the sentencepiece package, from which transformers departs")
    if ties:
        print(f"  {ties} more have those tokens in another order")
    return other_tokens + other_texts == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("tokenizers", type=Path, nargs="+")
    parser.add_argument("--lines", type=int, default=4000)
    arguments = parser.parse_args()
    results = [compare(arguments.program.resolve(), tokenizer, arguments.lines) for tokenizer in arguments.tokenizers]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
