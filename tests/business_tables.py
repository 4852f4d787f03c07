"""Generated tables with repeated customers, periods and dates."""

from datetime import date, timedelta

import numpy as np
import polars as pl


def draw_outcomes(rng, log_odds):
    return np.where(log_odds + rng.logistic(size=len(log_odds)) > 0, "yes", "no")


def generate_panel(seed, customer_count=200, rows_each=6, signal=0.0):
    """The outcome and most columns are fixed for each customer."""
    rng = np.random.default_rng(seed)
    fee = rng.uniform(10, 90, customer_count).round(2)
    customers = pl.DataFrame(
        {
            "customer_id": [f"C{seed}-{number}" for number in range(customer_count)],
            "age": rng.integers(18, 80, customer_count),
            "income": rng.integers(20_000, 90_000, customer_count),
            "fee": fee,
            "plan": rng.choice(list("ABCD"), customer_count),
            "churned": draw_outcomes(rng, signal * (fee - 50) / 23),
        }
    )
    rows = customers[np.arange(customer_count).repeat(rows_each)]
    return rows.with_columns(calls=rng.integers(0, 8, len(rows))).sample(
        fraction=1, shuffle=True, seed=0
    )


def generate_snapshots(seed, months=range(12), customer_count=400, signal=1.0, drift=0.0):
    """Most customers return each month. `drift` is the spread of the signal between months."""
    frames = []
    for month in months:
        rng = np.random.default_rng([seed, month])
        recency = rng.standard_normal(customer_count).round(2)
        strength = signal + drift * np.random.default_rng([seed, month, 1]).standard_normal()
        columns = {
            "customer_id": 100_000 + month * (customer_count // 10) + np.arange(customer_count),
            "as_of": date(2024 + month // 12, 1 + month % 12, 1),
            "recency": recency,
            "spend": rng.gamma(2, 200, customer_count).round(2),
            "churned": draw_outcomes(rng, strength * recency - 1),
        }
        frames.append(pl.DataFrame(columns))
    return pl.concat(frames)


def generate_bursts(seed, start=date(2026, 1, 1)):
    """Fraud comes on a few days, which no column predicts."""
    rng = np.random.default_rng(seed)
    days = np.sort(rng.integers(0, 100, 4000))
    rates = np.where(rng.random(100) < 0.08, 0.35, 0.005)
    columns = {"day": [start + timedelta(int(day)) for day in days], "x": rng.standard_normal(4000)}
    return pl.DataFrame(columns | {"fraud": (rng.random(4000) < rates[days]).astype(int)})


def generate_last_orders(seed, today, row_count=800):
    rng = np.random.default_rng(seed)
    recency = np.append(0, rng.integers(0, 720, row_count - 1))
    return pl.DataFrame(
        {
            "customer_id": [f"C{seed}-{number}" for number in range(row_count)],
            "last_order": [today - timedelta(int(days)) for days in recency],
            "fee": rng.integers(20, 90, row_count),
            "churned": draw_outcomes(rng, np.where(recency > 180, 1.0, -3.5)),
        }
    )
