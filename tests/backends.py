"""Test parameters that name a database or another execution backend."""

import pytest

SLOW_BACKENDS = {"mysql", "postgres", "spark"}


def build_backend_param(backend, *values):
    marks = [pytest.mark.slow] if backend in SLOW_BACKENDS else []
    return pytest.param(backend, *values, marks=marks)


def build_backend_params(*backends):
    return [build_backend_param(backend) for backend in backends]
