"""The reader of a made-up harness, as in the docs."""

from trimtab.inputs.transcripts.fields import Record
from trimtab.inputs.transcripts.readers.base import Reader
from trimtab.inputs.transcripts.results import Result


class OtterReader(Reader):
    harness = "otter"

    @staticmethod
    def recognises(record: Record) -> bool:
        return "otter" in record

    def read(self, record: Record) -> None:
        self.log.at(record["time"])
        if record["otter"] == "ask":
            self.log.prompt(record["text"])
        elif record["otter"] == "use":
            self.log.call(record["id"], record["tool"], record["input"])
            self.log.result(record["id"], Result(record["output"], exit_code=record["code"]))
