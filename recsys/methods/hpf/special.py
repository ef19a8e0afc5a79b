"""Computes the special functions of the paper's updates in float32 array arithmetic.

SciPy's digamma and log-gamma would take several times as long as all the rest of a sweep.
"""

import numpy as np

SMALLEST_EXPONENT = -25.0
"""This floor keeps the product of two results, each divided by a rate, a normal float32."""
FRACTION_SHIFT, FRACTION_SCALE = 1.0235, 4.3713
"""These are the last two constants of the continued fraction in `exp_digamma`."""


def exp_digamma(x: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray | float]:
    """Returns exp(digamma(x)) within 2e-4 for x >= `least`, and the log of each row's divisor.

    It is exp(-1 / x) times exp(digamma(x + 1)), and the latter is close to a continued fraction
    whose last two constants make it exact at x = 0 and x = 1. Rows are divided by a common factor
    only if x can be so small that they would underflow.
    """
    value = x + np.float32(FRACTION_SHIFT)
    np.divide(np.float32(FRACTION_SCALE / 24), value, out=value)
    half_up = x + np.float32(0.5)
    value += half_up
    np.divide(np.float32(1 / 24), value, out=value)
    value += half_up
    exponent = np.divide(np.float32(-1), x, out=half_up)
    log_scale: np.ndarray | float = 0.0
    if -1 / least < SMALLEST_EXPONENT:
        log_scale = largest = exponent.max(axis=1)
        np.maximum(exponent - largest[:, None], SMALLEST_EXPONENT, out=exponent)
    value *= np.exp(exponent, out=exponent)
    return value, log_scale


def shape_terms(x: np.ndarray, prior: float) -> np.ndarray:
    """Returns (prior - x) digamma(x) + ln Gamma(x) + x, a Gamma shape's part in the ELBO.

    Stirling's series at x + 2, with the terms that grow like x ln x cancelled by hand.
    """
    y, product = x + 2, x * (x + 1)
    inverse = 1 / y
    square = inverse * inverse
    digamma_rest = -0.5 * inverse - square * (1 / 12 - square / 120) - (x + x + 1) / product
    gamma_rest = inverse * (1 / 12 - square / 360) - np.log(product)
    constant = float(0.5 * np.log(2 * np.pi) - 2)
    return (prior + 1.5) * np.log(y) + (prior - x) * digamma_rest + gamma_rest + constant
