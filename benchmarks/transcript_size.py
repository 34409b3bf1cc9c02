"""Peak memory and CPU time for one very large transcript, built from real ones.

    python benchmarks/transcript_size.py CORPUS [--megabytes 1000]

The Claude Code session files under CORPUS are repeated, each time with new ids.
"""

import argparse
import re
import resource
import tempfile
import uuid
from itertools import count
from pathlib import Path

import orjson
from transcript_accuracy import cpu_seconds, parse_every_line

from trimtab.transcripts.combine import combine
from trimtab.transcripts.reading import read_transcript

SESSION_ID = re.compile(rb'"sessionId": ?"[^"]*"')
OTHER_ID = re.compile(rb'("uuid": ?"|"toolu_|"msg_)')


def build(corpus: Path, path: Path, size: int) -> None:
    files = sorted((corpus / "claude-code").glob("*/*.jsonl"))
    session = f'"sessionId":"{uuid.UUID(int=1)}"'.encode()
    texts = [SESSION_ID.sub(session, file.read_bytes()).rstrip() + b"\n" for file in files]
    with path.open("wb") as output:
        for copy in count():
            output.write(
                OTHER_ID.sub(rb"\g<1>%d-" % (copy // len(texts)), texts[copy % len(texts)])
            )
            if output.tell() >= size:
                return


def read_and_store(path: Path) -> None:
    parts = read_transcript(path).parts
    stored = len(orjson.dumps(parts))
    (session,) = combine(parts)
    print(f"{session.signals.tool_calls:,} tool calls, kept in {stored / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.jsonl"
        build(options.corpus, path, options.megabytes * 10**6)
        floor, ours = cpu_seconds(parse_every_line, [path]), cpu_seconds(read_and_store, [path])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000  # Linux gives kilobytes.
    print(f"Peak memory {peak:.0f} MB; {ours / floor:.1f} x orjson.loads ({floor:.1f} s of CPU)")


if __name__ == "__main__":
    main()
