"""The vocabulary stage, first half: raw text to blocks of term counts, with duplicates numbered.

map     lines → (bucket, the block's rows whose content hash falls in that bucket)
reduce  a bucket's rows → (bucket, block); duplicates meet here, since they share a bucket
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from jobs.task.base import UPDATE, Pairs, Pass
from jobs.task.codec import key_for_each_reducer
from jobs.task.text_input import ReadText, TextJob
from local_core.data.blocks import Block, CopyCounter, rebatch, split_by_key
from local_core.text.boilerplate.finding import Excerpts
from local_core.text.spellings import Spellings, merge_if_many, merge_spellings


class MRTerms(TextJob):
    PASSES = (Pass("terms", ReadText, "input"), Pass("terms", ReadText, "input", UPDATE))

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--buckets", type=int, default=1, help="the number of reducers")

    def map_blocks(self, blocks: Iterator[Block]) -> Pairs:
        keys = key_for_each_reducer(self.options.buckets)
        spellings: list[Spellings] = []
        excerpts: list[Excerpts] = []
        for block in blocks:
            spellings = merge_if_many(spellings + (block.spellings or []))
            excerpts = Excerpts.merged(excerpts + block.excerpts)
            for bucket, rows in split_by_key(block, len(keys)):
                yield keys[bucket], rows
        # These go out once, in a block without rows: every later job would have to read repeats.
        if spellings or excerpts:
            merged = [merge_spellings(spellings)] if spellings else None
            carrier = replace(block.take(np.arange(0)), spellings=merged, excerpts=excerpts)
            yield keys[int(block.keys[0]) % len(keys)], carrier

    def reducer(self, bucket: str, pieces: Iterable[Block]) -> Pairs:
        for block in map(CopyCounter().number, rebatch(pieces)):
            yield bucket, block


if __name__ == "__main__":
    MRTerms.run()
