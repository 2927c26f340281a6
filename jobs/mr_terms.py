"""The vocabulary stage, first half: raw text to blocks of term counts, with duplicates numbered.

map     lines → (bucket, the block's rows whose content hash falls in that bucket)
reduce  a bucket's rows → (bucket, block); duplicates meet here, since they share a bucket
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from mrjob.step import MRStep

from jobs.task.base import Pairs, Pass
from jobs.task.text_input import ReadText, TextJob
from local_core.boilerplate.excerpts import Excerpts
from local_core.data.blocks import Block, CopyCounter, rebatch, split_by_key
from local_core.text.spellings import Spellings, merge_if_many, merge_spellings


class MRTerms(TextJob):
    PASSES = (Pass("terms", ReadText, "input"),)

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--buckets", type=int, default=1, help="at least the number of reducers")

    def steps(self) -> list[MRStep]:
        return [self.reading_step(reducer=self.number_copies)]

    def start(self) -> None:
        super().start()
        self._spellings: list[Spellings] = []
        self._excerpts: list[Excerpts] = []

    def handle(self, block: Block) -> Pairs:
        self._spellings = merge_if_many(self._spellings + (block.spellings or []))
        self._excerpts = Excerpts.merged(self._excerpts + block.excerpts)
        self._last = block
        for bucket, rows in split_by_key(block, self.options.buckets):
            yield str(bucket), rows

    def finish(self) -> Pairs:
        """Spellings and excerpts go out once, in a block without rows: every later job would have to read repeats."""
        yield from super().finish()
        if self._spellings or self._excerpts:
            spellings = [merge_spellings(self._spellings)] if self._spellings else None
            carrier = replace(self._last.take(np.arange(0)), spellings=spellings, excerpts=self._excerpts)
            yield str(int(self._last.keys[0]) % self.options.buckets), carrier

    def number_copies(self, bucket: str, pieces: Iterable[Block]) -> Pairs:
        for block in map(CopyCounter().number, rebatch(pieces)):
            yield bucket, block


if __name__ == "__main__":
    MRTerms.run()
