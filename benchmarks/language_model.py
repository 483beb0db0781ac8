"""Chains of a real language model, and of a PyTorch network through skorch.

    pip install ".[transformers,sklearn]" skorch
    python benchmarks/language_model.py [MODEL]

It downloads the model, by default distilgpt2.
"""

import re
import sys
from pathlib import Path

import deeplinear as dl

ROOT = Path(__file__).parents[1]


def main(name="distilbert/distilgpt2"):
    meanings = {
        "shape": ["circle", "square", "star"],
        "colour": ["red", "blue", "green"],
        "motion": ["rolls", "hops", "spins"],
    }
    start = dl.lexicon.random_language(meanings, seed=0)
    for temperature in (1.0, 0.0):
        speaker = dl.LanguageModel(name, temperature)
        chain = dl.language.iterate_words(start, speaker, channel=dl.channels.Sample(14))
        table = dl.language.measure(chain, measures="structure,distinct,transmission_error")
        print(f"{name} at temperature {temperature}", table.round(2).to_string(), sep="\n")
        print(dl.lexicon.decode(chain[-1]).words)
    page = (ROOT / "docs/own-models.md").read_text(encoding="utf-8")
    exec(re.search(r"not run: it needs PyTorch -->\s+```python\n(.*?)```", page, re.S)[1], {})


if __name__ == "__main__":
    main(*sys.argv[1:])
