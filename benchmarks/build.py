"""A whole `kg build` beside the published pipeline's encoders: `python -m benchmarks.build DATA`.

The baseline runs BERT-base three times and distiluse once on each report, in float32 with torch on every core.
Its weights are random, which does not change its speed; only the tokenizers are downloaded.
"""

import random
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import batched
from pathlib import Path

from benchmarks.corpus import read_records, write_records
from benchmarks.processes import measure_command
from kg.readers import read_reports

BASELINE_CHARACTER_COUNT = 15_000
BASELINE_BATCH_SIZE = 8
ENCODER_CHARACTER_COUNT = 100_000
BERT_MAX_LENGTH, DISTILUSE_MAX_LENGTH = 512, 128
ENGLISH_TOKENIZER, MULTILINGUAL_TOKENIZER = "google-bert/bert-base-uncased", "google-bert/bert-base-multilingual-cased"


def sample_texts(texts: Sequence[str], character_count: int) -> list[str]:
    """Return a random sample with about `character_count` characters."""
    sample_size = character_count * len(texts) // sum(map(len, texts))
    return random.Random(0).sample(texts, min(sample_size, len(texts)))


def measure_baseline_seconds(texts: Sequence[str], tokenizer_name: str) -> float:
    """Return the seconds that the baseline takes for `texts`, in batches of similar length; loading is not timed."""
    import torch
    from transformers import AutoTokenizer, BertConfig, BertModel, DistilBertConfig, DistilBertModel

    tokenizer = AutoTokenizer.from_pretrained(tokenizer_name)
    bert = BertModel(BertConfig(vocab_size=len(tokenizer))).eval()
    distiluse = DistilBertModel(DistilBertConfig(vocab_size=len(tokenizer))).eval()
    start_time = time.perf_counter()
    with torch.inference_mode():
        for batch in batched(sorted(texts, key=len), BASELINE_BATCH_SIZE, strict=False):
            for model, max_length in [(bert, BERT_MAX_LENGTH)] * 3 + [(distiluse, DISTILUSE_MAX_LENGTH)]:
                inputs = tokenizer(
                    list(batch), padding=True, truncation=True, max_length=max_length, return_tensors="pt"
                )
                model(input_ids=inputs.input_ids, attention_mask=inputs.attention_mask)
    return time.perf_counter() - start_time


def measure_encoder_seconds(texts: Sequence[str]) -> float:
    """Return the CPU seconds that our encoder alone takes for `texts`."""
    from extractors.tagger import Tagger

    tagger = Tagger()
    segments = [segment for text in texts for segment in tagger._split_text(text)]
    start_time = time.process_time()
    for segment in segments:
        tagger._encode_segment(segment)
    return time.process_time() - start_time


def compare_build(name: str, path: Path, tokenizer_name: str, graph_directory: Path) -> None:
    texts = [report.text for report in read_reports(path).reports]
    usage = measure_command("build", path, "--graph", graph_directory)
    baseline_texts, encoder_texts = (
        sample_texts(texts, n) for n in (BASELINE_CHARACTER_COUNT, ENCODER_CHARACTER_COUNT)
    )
    # A child inherits its parent's peak memory, so the models are loaded in another process.
    with ProcessPoolExecutor(1) as executor:
        baseline_seconds = executor.submit(measure_baseline_seconds, baseline_texts, tokenizer_name).result()
        encoder_seconds = executor.submit(measure_encoder_seconds, encoder_texts).result()
    character_count = sum(map(len, texts))
    baseline_seconds *= character_count / sum(map(len, baseline_texts))
    encoder_seconds *= character_count / sum(map(len, encoder_texts))
    print(
        f"{name}: {len(texts):,} reports, {usage}; {len(texts) / usage.seconds:.0f} a second against "
        f"{len(texts) / baseline_seconds:.2f}: {baseline_seconds / usage.seconds:.0f} times; "
        f"the encoder has {encoder_seconds / usage.cpu_seconds:.0%} of the CPU time",
        flush=True,
    )


def main(data_directory: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        compare_build(
            "OSHA abstracts", data_directory / "files/osha-construction.xlsx", ENGLISH_TOKENIZER, directory / "en"
        )
        for label, sources in (("short findings", ["sodic"]), ("Japanese", ["hpg-attributes", "mhlw"])):
            # A repeated text is extracted once, which would flatter the ratio.
            records = {
                record["text"]: {"id": record["id"], "text": record["text"]}
                for source in sources
                for record in read_records(data_directory / f"reports/{source}.jsonl.gz")
            }
            path = write_records(directory / f"{label}.jsonl", records.values())
            compare_build(label, path, MULTILINGUAL_TOKENIZER, directory / label)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
