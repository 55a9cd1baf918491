"""Write HuggingFaceTB/SmolLM3-3B as a GGUF file at q8_0. Ollama 0.24 runs this architecture, but cannot import it.

It needs `pip install gguf safetensors ml_dtypes`, and 5 GB of memory.
"""

import argparse
import json
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (it teaches numpy the weights' type, bfloat16)
import numpy
from safetensors import safe_open

ARCHITECTURE = gguf.MODEL_ARCH.SMOLLM3
PRECISION = gguf.GGMLQuantizationType.Q8_0


def add_dimensions(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_vocabulary(writer: gguf.GGUFWriter, weights: Path) -> None:
    tokenizer = json.loads((weights / "tokenizer.json").read_bytes())
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        # A control token is left out of answers, and `<tool_call>` must be in them.
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    texts, kinds = zip(*(tokens[number] for number in range(len(tokens))), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    vocabulary = gguf.SpecialVocab(weights, load_merges=True)
    vocabulary.chat_template = None  # the Modelfile has it
    vocabulary.add_special_token["bos"] = False
    vocabulary.add_to_gguf(writer)


def add_tensors(writer: gguf.GGUFWriter, file: Path, config: dict) -> None:
    names = gguf.get_tensor_name_map(ARCHITECTURE, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with safe_open(file, framework="numpy") as tensors:
        for key in tensors.keys():  # noqa: SIM118 (it is no dict)
            name, values = names.get_name(key, [".weight"]), tensors.get_tensor(key).astype(numpy.float32)
            if key.endswith(("q_proj.weight", "k_proj.weight")):
                # The rows that rotate together lie half a head apart in the source, and side by side in GGUF.
                values = values.reshape(-1, 2, head_size // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            if values.ndim == 1:
                writer.add_tensor(name, values)
            else:
                writer.add_tensor(name, gguf.quantize(values, PRECISION), raw_dtype=PRECISION)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="the downloaded folder")
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    config = json.loads((options.weights / "config.json").read_bytes())
    writer = gguf.GGUFWriter(options.output, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])
    add_dimensions(writer, config)
    add_vocabulary(writer, options.weights)
    for file in sorted(options.weights.glob("*.safetensors")):
        add_tensors(writer, file, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
