"""Turns margins into probabilities: by Platt's method, and then in the light of their context."""

from typing import Any

import numpy as np

from siftstream.sms.engine.compiled import Flags, Floats
from siftstream.sms.engine.context import Context, Findings
from siftstream.sms.engine.signs import SIGNS, Route, Sign

# Priors decide only where the messages are few. A precision says how firmly.
_USUAL_LINE = np.array([4.0, 0.0])
_LINE_PRECISION = 0.5
_LEAST_SLOPE = 0.05
_USUAL_TRUST = (1.0, 0.5)
_TRUST_PRECISION = 30.0
_LEAST_TRUST = 0.1
_PUSH_PRECISION = 2.0
_START_PRECISION = 0.5
# Within one source the wording tells much of what the signs do, so they start small and move less.
_SCALE_WITHIN_SOURCE = 0.5
# By route: how much of a sign of spam is expected to count. A scam needs a way to answer.
_PRIOR_SHARES = np.array([0.4, 0.2, 0.8, 1.0])


def probability(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(np.minimum(-log_odds, 700))))


def log_loss(log_odds: Floats, spam: Flags, weights: Floats) -> float:
    return float((weights * np.logaddexp(0, np.where(spam, -log_odds, log_odds))).sum())


def calibrate(margins: Floats, spam: Flags, weights: Floats) -> tuple[float, float]:
    """The slope and offset that make log-odds of margins from messages held out of the fit."""
    inputs = np.column_stack([margins, np.ones_like(margins)])
    bounds = np.array([[_LEAST_SLOPE, np.inf], [-np.inf, np.inf]])
    slope, offset = _regress(inputs, 0, spam, weights, _USUAL_LINE, _LINE_PRECISION, bounds)
    return float(slope), float(offset)


def fit_context(
    context: Context,
    wording: Floats,
    bias: float,
    found: Findings,
    spam: Flags,
    weights: Floats,
    across_sources: bool,
) -> Context:
    """Learn the trust and the pushes from what the wording of held-out messages added to `bias`."""
    scale = 1.0 if across_sources else _SCALE_WITHIN_SOURCE
    expected = np.array([sign.prior for sign in Sign]) * scale
    # A sign may turn out to say nothing, but never the opposite of what it stands for.
    least, most = np.where(expected > 0, 0, -np.inf), np.where(expected < 0, 0, np.inf)
    bounds = np.array([*[(_LEAST_TRUST, np.inf)] * 2, *zip(least, most, strict=True)])
    firmness = np.where(expected == 0, _START_PRECISION, _PUSH_PRECISION) / scale**2
    precision = np.r_[_TRUST_PRECISION, _TRUST_PRECISION, firmness]
    fitted = np.empty((len(Route), 2 + SIGNS))
    for route in Route:
        here = found.routes == route
        unfamiliar = found.unfamiliar[here]
        values = (found.signs[here, None] >> np.arange(SIGNS) & 1).astype(float)
        values[:, Sign.UNFAMILIAR] = unfamiliar
        inputs = np.c_[wording[here] * (1 - unfamiliar), wording[here] * unfamiliar, values]
        prior = np.r_[_USUAL_TRUST, expected * np.where(expected > 0, _PRIOR_SHARES[route], 1)]
        fitted[route] = _regress(inputs, bias, spam[here], weights[here], prior, precision, bounds)
    return context._replace(trust=fitted[:, :2].copy(), pushes=fitted[:, 2:].copy())


def _regress(
    inputs: Floats,
    offset: float,
    spam: Flags,
    weights: Floats,
    prior: Floats,
    precision: Any,
    bounds: Floats,
) -> Floats:
    """Logistic regression with a Gaussian prior. `einsum` adds in one order on any machine."""
    from scipy.optimize import minimize

    # Steps are taken in units in which the loss curves about equally in every direction.
    units = 1 / np.sqrt(np.einsum("n,ni,ni->i", weights, inputs, inputs) / 50 + precision)

    def loss(steps: Floats) -> tuple[float, Floats]:
        departure = steps * units
        log_odds = offset + np.einsum("ni,i->n", inputs, prior + departure)
        slopes = np.einsum("n,ni->i", weights * (probability(log_odds) - spam), inputs)
        cost = log_loss(log_odds, spam, weights) + (precision * departure**2).sum() / 2
        return cost, (slopes + precision * departure) * units

    limits = (bounds - prior[:, None]) / units[:, None]
    best = minimize(
        loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B", bounds=limits, tol=1e-6
    )
    return np.asarray(prior + best.x * units)
