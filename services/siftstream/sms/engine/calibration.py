"""Turns margins into probabilities, by Platt's method."""

import numpy as np

from siftstream.sms.engine.compiled import Flags, Floats

# What a fit usually finds. It decides the result only when the messages are few.
_USUAL = np.array([4.0, 0.0])
_TRUST_IN_USUAL = np.array([0.5, 0.5])
_LEAST_SLOPE = 0.05


def probability(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(np.minimum(-log_odds, 700))))


def log_loss(log_odds: Floats, spam: Flags, weights: Floats) -> float:
    return float((weights * np.logaddexp(0, np.where(spam, -log_odds, log_odds))).sum())


def calibrate(margins: Floats, spam: Flags, weights: Floats) -> tuple[float, float]:
    """The slope and offset that make log-odds of margins from messages held out of the fit."""
    inputs = np.stack([margins, np.ones_like(margins)])

    def loss(line: Floats) -> float:
        prior = (_TRUST_IN_USUAL * (line - _USUAL) ** 2).sum() / 2
        return log_loss(line[0] * margins + line[1], spam, weights) + float(prior)

    line = np.zeros(2)
    for _ in range(50):
        predicted = probability(line[0] * margins + line[1])
        slope = (inputs * weights * (predicted - spam)).sum(axis=1)
        curvature = np.einsum("in,jn->ij", inputs * weights * predicted * (1 - predicted), inputs)
        step = np.linalg.solve(
            curvature + np.diag(_TRUST_IN_USUAL), slope + _TRUST_IN_USUAL * (line - _USUAL)
        )
        if np.abs(step).max() < 1e-4:
            break
        before = loss(line)
        while loss(line - step) > before:
            step /= 2
        line -= step
    return max(float(line[0]), _LEAST_SLOPE), float(line[1])
