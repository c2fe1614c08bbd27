"""Continues a sentence, with a language model from the Hugging Face hub or from a folder.

Run `python examples/pytorch/complete.py "The capital of France is"`. It needs PyTorch and
`transformers`.
"""

import argparse

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, TextStreamer

import eddy


class Int8Linear(torch.nn.Module):
    """A linear layer with 8-bit weights, and a scale for each output."""

    def __init__(self, linear):
        super().__init__()
        weight = linear.weight.detach().float()
        scale = weight.abs().amax(dim=1).clamp(min=1e-30) / 127
        self.register_buffer("codes", (weight / scale[:, None]).round().to(torch.int8))
        self.register_buffer("scale", scale.to(linear.weight.dtype))
        self.bias = linear.bias

    def forward(self, x):
        rows = torch._weight_int8pack_mm(x.reshape(-1, x.shape[-1]), self.codes, self.scale)
        y = rows.reshape(*x.shape[:-1], -1)
        return y if self.bias is None else y + self.bias


def quantise(model):
    for name, module in list(model.named_modules()):
        if isinstance(module, torch.nn.Linear):
            model.set_submodule(name, Int8Linear(module))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentence")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder"
    )
    parser.add_argument("--tokens", type=int, default=4, help="how many to add")
    parser.add_argument("--backend", default="fast", help="fast or rtl")
    parser.add_argument("--int8", action="store_true", help="round the weights to 8 bits")
    options = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model)
    if options.int8:
        quantise(model)

    with eddy.Device(options.backend, eddy.Config.preset("default", memory_mib=1024)) as dev:
        model.forward = torch.compile(
            model.forward, backend="eddy", fullgraph=True, options={"device": dev}
        )
        # With a cache of one size, every token after the first uses the same plan.
        model.generate(
            **tokenizer(options.sentence, return_tensors="pt"),
            max_new_tokens=options.tokens,
            do_sample=False,
            cache_implementation="static",
            streamer=TextStreamer(tokenizer),
        )


if __name__ == "__main__":
    try:
        main()
    except (eddy.Error, OSError) as error:
        raise SystemExit(f"complete.py: {error}") from None
