"""Methods that misbehave, each in its own way."""

import errno
import os
import signal
import time
from pathlib import Path

import numpy as np


class Scripted:
    """A plain class with no base, as an outsider may write one. Each fit adds a line to `log`."""

    def __init__(self, act="work", log=None, until=None, noise=1.0, seed=None):
        self.act, self.log, self.until, self.noise, self.seed = act, log, until, noise, seed

    def fit(self, samples):
        print("A method may print.")
        if self.log:
            with Path(self.log).open("a") as log:
                print(os.getpid(), self.seed, os.environ["OMP_NUM_THREADS"], file=log)
        self.mended = self.until and Path(self.until).exists()
        match "work" if self.mended else self.act:
            case "raise":
                raise ZeroDivisionError("no luck")
            case "die":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hang":
                time.sleep(600)
            case "hog":
                self.memory = np.ones(2**27)
                time.sleep(600)
            case "fill":
                raise OSError(errno.ENOSPC, "No space left on device")
            case "ask":
                input()
            case "dawdle":
                time.sleep(0.2)

    def decision_function(self, samples):
        if self.act == "blank":
            return np.full(len(samples), np.nan)
        return self.noise * np.random.default_rng(self.seed).normal(size=len(samples)) - samples.sizes
