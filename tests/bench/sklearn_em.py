"""Prints the seconds that scikit-learn takes for one EM pass.

Usage: sklearn_em.py DATA.npy COMPONENTS COVARIANCE PASSES
"""

import sys
import time
import warnings

import numpy as np
from sklearn.mixture import GaussianMixture


class Timed(GaussianMixture):
    """Notes when each E-step starts, so that only whole passes are timed."""

    def _e_step(self, *arguments, **keywords):
        starts.append(time.perf_counter())
        return super()._e_step(*arguments, **keywords)


path, components, covariance, passes = sys.argv[1:]
starts = []
warnings.simplefilter("ignore")
Timed(
    int(components),
    covariance_type=covariance,
    tol=0,
    max_iter=int(passes) + 1,
    init_params="k-means++",
    reg_covar=1e-3,  # at its default, float32 sums can lose definiteness
    random_state=0,
).fit(np.load(path))
print((starts[-1] - starts[1]) / int(passes))
