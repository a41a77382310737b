// SmolLM2-135M, converted from its makers' safetensors to GGUF.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { cacheDirectory } from "../shell.ts";
import { metadataEncoders, type Tensor, writeGguf } from "./gguf.ts";
import { downloadFile } from "./hub.ts";

export const SMOLLM = "SmolLM2-135M-Instruct";
const REPOSITORY = `HuggingFaceTB/${SMOLLM}`;

/** The hub's names for a Llama model's weights, and llama.cpp's. */
const NAMES: Record<string, string> = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  post_attention_layernorm: "ffn_norm",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};

const TOKEN_TYPES = { normal: 1, control: 3 };

/** The hub stores each head's two rotary halves separately, and llama.cpp expects their rows interleaved. */
function interleaveRotaryRows(data: Buffer, rows: number, headSize: number): Buffer {
  const rowBytes = data.length / rows;
  const paired = Array.from({ length: rows }, (_, row) => {
    const rowInHead = row % headSize;
    const from = row - rowInHead + (rowInHead >> 1) + (rowInHead % 2) * (headSize / 2);
    return data.subarray(from * rowBytes, (from + 1) * rowBytes);
  });
  return Buffer.concat(paired);
}

/** A bfloat16 is the upper half of a float32. */
function convertBf16ToF32(data: Buffer): Buffer {
  return Buffer.from(
    Uint32Array.from({ length: data.length / 2 }, (_, index) => data.readUInt16LE(index * 2) << 16).buffer,
  );
}

function readTensors(file: Buffer, headSize: number): Tensor[] {
  const start = 8 + Number(file.readBigUInt64LE());
  const { __metadata__, ...index }: Record<string, { dtype: string; shape: [number]; data_offsets: [number, number] }> =
    JSON.parse(file.toString("utf8", 8, start));
  return Object.entries(index).map(([hubName, { dtype, shape, data_offsets }]) => {
    const kind = NAMES[hubName.split(".").at(-2) ?? ""];
    if (!kind || dtype !== "BF16") throw new Error(`${REPOSITORY} has a weight that cannot be converted: ${hubName}`);
    const layer = /layers\.(\d+)/.exec(hubName)?.[1];
    const name = `${layer ? `blk.${layer}.` : ""}${kind}.weight`;
    const data = file.subarray(start + data_offsets[0], start + data_offsets[1]);
    if (shape.length === 1) return { name, shape, type: "F32", data: convertBf16ToF32(data) };
    const rotary = kind === "attn_q" || kind === "attn_k";
    return { name, shape, type: "BF16", data: rotary ? interleaveRotaryRows(data, shape[0], headSize) : data };
  });
}

/** The path of the model's GGUF file, which is made at first use. */
export async function prepareSmolLm(): Promise<string> {
  const path = join(cacheDirectory, "models", `${SMOLLM}.gguf`);
  if (existsSync(path)) return path;
  const downloadJson = async (name: string) =>
    JSON.parse(readFileSync(await downloadFile(REPOSITORY, `${name}.json`), "utf8"));
  const [config, tokenizer, chat] = await Promise.all([
    downloadJson("config"),
    downloadJson("tokenizer"),
    downloadJson("tokenizer_config"),
  ]);
  const weights = await downloadFile(REPOSITORY, "model.safetensors");

  const tokens: string[] = [];
  for (const [token, id] of Object.entries<number>(tokenizer.model.vocab)) tokens[id] = token;
  const types = tokens.map(() => TOKEN_TYPES.normal);
  for (const { id } of tokenizer.added_tokens) types[id] = TOKEN_TYPES.control;
  const merges: (string | string[])[] = tokenizer.model.merges;

  const metadata = {
    "general.architecture": metadataEncoders.text("llama"),
    "llama.context_length": metadataEncoders.count(config.max_position_embeddings),
    "llama.embedding_length": metadataEncoders.count(config.hidden_size),
    "llama.block_count": metadataEncoders.count(config.num_hidden_layers),
    "llama.feed_forward_length": metadataEncoders.count(config.intermediate_size),
    "llama.attention.head_count": metadataEncoders.count(config.num_attention_heads),
    "llama.attention.head_count_kv": metadataEncoders.count(config.num_key_value_heads),
    "llama.attention.layer_norm_rms_epsilon": metadataEncoders.real(config.rms_norm_eps),
    "llama.rope.freq_base": metadataEncoders.real(config.rope_theta),
    "tokenizer.ggml.model": metadataEncoders.text("gpt2"),
    "tokenizer.ggml.pre": metadataEncoders.text("smollm"),
    "tokenizer.ggml.tokens": metadataEncoders.texts(tokens),
    "tokenizer.ggml.token_type": metadataEncoders.integers(types),
    "tokenizer.ggml.merges": metadataEncoders.texts(merges.map((merge) => [merge].flat().join(" "))),
    "tokenizer.ggml.bos_token_id": metadataEncoders.count(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": metadataEncoders.count(config.eos_token_id),
    "tokenizer.ggml.add_bos_token": metadataEncoders.flag(false),
    "tokenizer.chat_template": metadataEncoders.text(chat.chat_template),
  };
  await writeGguf(path, metadata, readTensors(readFileSync(weights), config.hidden_size / config.num_attention_heads));
  rmSync(weights);
  return path;
}
