"""The name under which the tests of this checkout import the helpers of their benches."""

from eddy.verify.bench import *  # noqa: F403
