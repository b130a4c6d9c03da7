"""A script that rewrites SmolLM2 from Hugging Face's format to llama.cpp's GGUF: `convert.py FOLDER FILE`."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
import safetensors
from gguf import GGMLQuantizationType as Encoding


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, folder)
    _add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer, folder):
    vocabulary = gguf.BpeVocab(folder)
    special = {token["id"] for token in json.loads((folder / "tokenizer.json").read_bytes())["added_tokens"]}
    tokens = [text for text, _, _ in vocabulary.all_tokens()]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if id in special else gguf.TokenType.NORMAL for id in range(len(tokens))]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def _add_weights(writer, folder, config):
    """Stores matrices in 8 bits, which a CPU multiplies fastest. The model's own numbers are bfloat16."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in sorted(safetensors.deserialize((folder / "model.safetensors").read_bytes())):
        values = gguf.dequantize(np.frombuffer(tensor["data"], np.uint8), Encoding.BF16).reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            values = values[_rotary_order(len(values), head_size)]
        encoding = Encoding.Q8_0 if values.ndim == 2 else Encoding.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(values, encoding), raw_dtype=encoding)


def _rotary_order(rows, head_size):
    """Orders the rows so that each rotated pair is adjacent. In Hugging Face's format, it is half a head apart."""
    half = head_size // 2
    return [head + at + side for head in range(0, rows, head_size) for at in range(half) for side in (0, half)]


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
