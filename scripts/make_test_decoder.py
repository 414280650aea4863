#!/usr/bin/env python3
"""Makes testdata/decoder.tflite and its tokenizer. Needs litert-torch 0.10, which wants an environment of its own."""

import importlib
import json
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import tokenizers
import torch
import transformers
from ai_edge_litert import schema_py_generated

TESTDATA = Path(__file__).resolve().parent.parent / "testdata"
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SIZES: dict[str, Any] = {
    "vocab_size": len(SPECIAL) + 256,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "initializer_range": 0.15,
    "tie_word_embeddings": True,
}


def write_tokenizer(folder: Path) -> None:
    """A token for each byte, after the special ones."""
    pieces = SPECIAL + sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({piece: i for i, piece in enumerate(pieces)}, []))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens(SPECIAL)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.json").write_text(tokenizer.to_str() + "\n")
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": SPECIAL[2], "chat_template": TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n")


def load_exporter() -> Any:
    """The exporter imports TensorFlow for the schema alone, and transformers 5.27 rejects the layers it patches."""
    importlib.import_module("litert_torch")
    stand_in = sys.modules.setdefault("tensorflow.lite.python", ModuleType("schema"))
    vars(stand_in)["schema_py_generated"] = schema_py_generated
    vars(transformers.integrations)["use_kernelized_func"] = lambda _: lambda layer: layer
    return importlib.import_module("litert_torch.generative.export_hf.export").export


def main() -> None:
    export = load_exporter()
    torch.manual_seed(0)
    write_tokenizer(TESTDATA / "decoder_tokenizer")
    with tempfile.TemporaryDirectory() as work:
        source = Path(work, "source")
        write_tokenizer(source)
        transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES)).save_pretrained(source)
        export(
            str(source), work, prefill_lengths=[16], cache_length=48, bundle_litert_lm=False, keep_temporary_files=True
        )
        (TESTDATA / "decoder.tflite").write_bytes(Path(work, "model_quantized.tflite").read_bytes())


if __name__ == "__main__":
    main()
