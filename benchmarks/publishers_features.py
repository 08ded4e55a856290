"""Writes the publishers' own features for a made-up image, which tests/training/test_backbones.py compares with ours.

Run it in an environment with torch, timm and transformers; the package itself needs none of them:

    python benchmarks/publishers_features.py > tests/training/publishers_features.json
"""

import json

import numpy as np
import timm
import torch
import transformers


def made_up_image(side: int) -> np.ndarray:
    y, x, channel = np.indices((side, side, 3))
    return (0.5 + 0.25 * np.sin(x * (channel + 1) / 9 + y / 13) + 0.25 * np.cos(x * y / 700)).astype(np.float32)


def batch(side: int, mean: list[float], spread: list[float]) -> torch.Tensor:
    return torch.tensor((made_up_image(side) - mean) / spread, dtype=torch.float32).permute(2, 0, 1)[None]


def main() -> None:
    inception = timm.create_model("hf-hub:timm/inception_v3.tv_in1k", pretrained=True).eval()
    dinov2 = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()
    with torch.no_grad():
        maps = inception.forward_features(batch(299, inception.pretrained_cfg["mean"], inception.pretrained_cfg["std"]))
        features = {
            "inception": inception.forward_head(maps, pre_logits=True)[0],
            "dinov2": dinov2(batch(154, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])).pooler_output[0],
        }
    versions = f"torch {torch.__version__}, timm {timm.__version__}, transformers {transformers.__version__}"
    rounded = {name: [round(number, 5) for number in values.tolist()] for name, values in features.items()}
    print(json.dumps({"made_with": versions, **rounded}))


if __name__ == "__main__":
    main()
