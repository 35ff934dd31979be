"""Share the specs among machines that cannot talk to each other."""

import contextlib
from collections.abc import Collection, Sequence
from hashlib import blake2b

from ..core.report import Shard
from .supervision import SpecRun


def share_of(
    shard: Shard, sides: Sequence[list[SpecRun]], select: Sequence[str], first: Collection[str] = ()
) -> tuple[Shard, list[list[SpecRun]]]:
    """Pick each side's runs that fall to this shard. The specs in `first` fall to shard 1."""
    paths = {run.job.name: run.job.path for side in reversed(sides) for run in side}
    dealt = sorted(paths.keys() - set(first))
    # Shards that dealt otherwise, as when one could not fetch the base, may all miss a spec.
    suite = blake2b(ascii([sorted(select), dealt]).encode(), digest_size=8)
    for name in sorted(paths):
        suite.update(ascii(name).encode())
        with contextlib.suppress(OSError), open(paths[name], "rb") as stream:
            suite.update(stream.read().replace(b"\r\n", b"\n"))
    own = set(dealt[shard.number - 1 :: shard.of]) | set(first if shard.number == 1 else ())
    shares = [[run for run in side if run.job.name in own] for side in sides]
    return shard._replace(suite=suite.hexdigest()), shares
