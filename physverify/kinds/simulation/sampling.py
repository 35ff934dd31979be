"""Hand a run's snapshots to a study of residuals, and test each as it is read."""

from collections.abc import Collection, Sequence

import numpy as np

from ...convergence.residuals.sampled import FieldSample, SampledLevel, Samples
from ...numerics.arrays import Array
from ...numerics.meshes import Mesh
from ...numerics.precision import Digits
from ..data.printing import Rounding
from .output import RunOutput
from .survey import Wholeness

_FEWEST_DIGITS = 3  # a time with fewer is a round number
_EVEN = 1e-9  # of the span: times that are this evenly spaced were not rounded


class Sampler:
    def __init__(self, output: RunOutput, constants: Sequence[str]) -> None:
        self.output, self.wholeness = output, Wholeness(output)
        self.unread, self.names = set(range(len(output))), dict[str, None]()
        self.level = SampledLevel(
            output.label,
            output.numbers.get("h", 1.0),
            output.times,
            {name: output.numbers[name] for name in constants},
            self._read,
            lambda name, values: output.doubt(name).error(values, Rounding.SINGLE),
            output.is_history,
            _rounding_of_times(output.times),
        )

    def _read(self, index: int, names: Collection[str]) -> Samples:
        output = self.output
        if output.is_history:
            return {
                name: FieldSample(output.column(name), Mesh((len(output),), {})) for name in names
            }
        if not self.names:  # the first snapshot shows which points there are
            self.wholeness.require(output.frame(0), names)
            self.unread.discard(0)
        self.names |= dict.fromkeys(names)
        self.unread.discard(index)
        frame = output.last if index == len(output) - 1 else output.frame(index)
        self.wholeness.require(frame, names)
        return {
            name: FieldSample(
                values, mesh, frame.weigh(mesh).weights() == 0 if "weights" in output.keys else None
            )
            for name, (values, mesh) in frame.load(names).items()
        }

    def test_the_rest(self) -> None:
        """Hold the snapshots that the study had no use for to be finite and whole too."""
        for index in sorted(self.unread) if self.names else ():
            self.wholeness.require(self.output.frame(index), self.names)


def _rounding_of_times(times: Array) -> float:
    """Bound how far printing has moved a time."""
    if times.size < 3 or not np.ptp(np.diff(times)) > _EVEN * np.ptp(times):
        return 0.0
    digits = Digits.of(times[times != 0][-200:].tolist())
    if digits.significant < _FEWEST_DIGITS:
        return 0.0
    return float(10 ** (np.floor(np.log10(np.abs(times).max())) + 1 - digits.significant) / 2)
