"""Untrained diffusers models with every layer of the real denoisers, but a few dozen channels wide."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from diffusers import HunyuanDiT2DModel, PixArtTransformer2DModel, UNet2DConditionModel
from torch import Tensor, nn

_TIMESTEPS = (50.0, 350.0, 650.0, 950.0)
_SAMPLES, _SIDE, _TOKENS, _WIDTH = len(_TIMESTEPS), 8, 6, 32


@dataclass(frozen=True)
class Miniature:
    model: nn.Module
    conditions: Mapping[str, Any]
    latents: Tensor = field(default_factory=lambda: torch.randn(_SAMPLES, 4, _SIDE, _SIDE))
    splits: Mapping[str, int] = field(default_factory=dict)
    """Layers fed by a long skip connection, with the input channel where its part starts."""

    def output(self) -> Tensor:
        return self.model(self.latents, timestep=torch.tensor(_TIMESTEPS), **self.conditions).sample

    def weights(self) -> dict[str, Tensor]:
        """Views of the weights, by their keys in a config. The parts of a split layer have one each."""
        views = {}
        for name, layer in self.model.named_modules():
            # The authors leave Hunyuan's attention pool out of their configs.
            if isinstance(layer, nn.Linear | nn.Conv2d) and ".pooler." not in name:
                key, split = f"model.{name}.weight_quantizer", self.splits.get(name)
                views[key] = layer.weight.data[:, :split]
                if split:
                    views[f"{key}_0"] = layer.weight.data[:, split:]
        return views


def build_miniature(family: str) -> Miniature:
    """The same one on every call. The caller's random stream is left alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        miniature = {"pixart": _pixart, "hunyuan": _hunyuan, "sdxl": _sdxl}[family]()
        # torch draws uniform weights, on which a uniform grid and k-means would be the same quantiser.
        for weight in miniature.weights().values():
            weight.copy_(torch.randn(weight.shape) * weight.std())
    miniature.model.eval().requires_grad_(False)
    return miniature


def _text() -> Tensor:
    return torch.randn(_SAMPLES, _TOKENS, _WIDTH)


def _pixart() -> Miniature:
    model = PixArtTransformer2DModel(
        num_layers=28,
        num_attention_heads=2,
        attention_head_dim=_WIDTH // 2,
        cross_attention_dim=_WIDTH,
        caption_channels=_WIDTH,
        sample_size=_SIDE,
        use_additional_conditions=False,
    )
    return Miniature(model, {"encoder_hidden_states": _text()})


def _hunyuan() -> Miniature:
    model = HunyuanDiT2DModel(
        num_layers=40,
        num_attention_heads=2,
        attention_head_dim=_WIDTH // 2,
        hidden_size=_WIDTH,
        in_channels=4,
        patch_size=2,
        sample_size=_SIDE,
        cross_attention_dim=_WIDTH,
        cross_attention_dim_t5=_WIDTH,
        pooled_projection_dim=_WIDTH,
        text_len=_TOKENS,
        text_len_t5=_TOKENS,
        use_style_cond_and_image_meta_size=False,
    )
    conditions = {
        "encoder_hidden_states": _text(),
        "encoder_hidden_states_t5": _text(),
        "text_embedding_mask": torch.ones(_SAMPLES, _TOKENS),
        "text_embedding_mask_t5": torch.ones(_SAMPLES, _TOKENS),
    }
    splits = {name: _WIDTH for name, _ in model.named_modules() if name.endswith(".skip_linear")}
    return Miniature(model, conditions, splits=splits)


def _sdxl() -> Miniature:
    widths, id_width, ids = (16, 24, _WIDTH), 4, 6
    model = UNet2DConditionModel(
        sample_size=_SIDE,
        block_out_channels=widths,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "CrossAttnUpBlock2D", "UpBlock2D"),
        transformer_layers_per_block=(1, 2, 10),
        attention_head_dim=2,
        cross_attention_dim=_WIDTH,
        use_linear_projection=True,
        norm_num_groups=4,
        addition_embed_type="text_time",
        addition_time_embed_dim=id_width,
        projection_class_embeddings_input_dim=_WIDTH + ids * id_width,
    )
    added = {"text_embeds": torch.randn(_SAMPLES, _WIDTH), "time_ids": torch.full((_SAMPLES, ids), _SIDE)}
    splits, arriving = {}, widths[-1]
    for stage, block in enumerate(model.up_blocks):
        for index, resnet in enumerate(block.resnets):
            splits[f"up_blocks.{stage}.resnets.{index}.conv1"], arriving = arriving, resnet.out_channels
    return Miniature(model, {"encoder_hidden_states": _text(), "added_cond_kwargs": added}, splits=splits)
