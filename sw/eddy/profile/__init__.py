"""Where the cycles of a program went. The profile of one launch comes from `runtime.profiler`.

session  collects the launches of a whole script, for `eddy profile`
"""

from eddy.runtime.profiler.diagnosis import Finding
from eddy.runtime.profiler.profile import Comparison, Profile

__all__ = ["Comparison", "Finding", "Profile"]
