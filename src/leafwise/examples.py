"""Small synthetic tables to try things on. Seeded generators make them; they describe no one."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from leafwise.errors import require_choice

PREFIX = "example:"


def _churn() -> pl.DataFrame:
    """3,000 synthetic subscribers; the target is `churned`."""
    rng, rows = np.random.default_rng(7), 3000
    contract = rng.choice(["monthly", "one year", "two years"], rows, p=[0.55, 0.25, 0.2])
    plan = rng.choice(3, rows, p=[0.45, 0.35, 0.2])
    months = (
        np.ceil(rng.gamma(1.4, np.where(contract == "monthly", 11, 22))).clip(1, 96).astype(int)
    )
    fee = (np.array([19, 39, 69])[plan] + rng.gamma(2, 4, rows)).round(2)
    calls = rng.poisson(rng.gamma(1.2, 1.1, rows))
    autopay = rng.random(rows) < 0.55
    odds = -3.1 + 1.5 * (contract == "monthly") + 1.3 * (months <= 6) - 0.012 * months
    odds += 1.7 * (calls >= 3) + 1.0 * ((fee > 60) & ~autopay) + 0.4 * ~autopay
    churned = rng.random(rows) < 1 / (1 + np.exp(-odds))
    age = pl.Series(rng.normal(44, 14, rows).clip(18, 90).astype(int))
    return pl.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in range(1, rows + 1)],
            "joined": np.datetime64("2026-06-30") - 30 * months + rng.integers(0, 30, rows),
            "months_subscribed": months,
            "contract": contract,
            "plan": np.array(["basic", "plus", "premium"])[plan],
            "monthly_fee": fee,
            "autopay": np.where(autopay, "yes", "no"),
            "support_calls": calls,
            "age": age.scatter(np.flatnonzero(rng.random(rows) < 0.06), None),
            "region": rng.choice(["north", "east", "south", "west"], rows),
            "churned": np.where(churned, "yes", "no"),
        }
    )


def _written_out(names: list[str], groups: list[tuple[Any, ...]]) -> pl.DataFrame:
    """Each group is its values and then its number of rows. The rows are shuffled."""
    rows = [group[:-1] for group in groups for _ in range(group[-1])]
    order = np.random.default_rng(1).permutation(len(rows))
    return pl.DataFrame(rows, names, orient="row")[order]


def _shoppers() -> pl.DataFrame:
    """10 synthetic shoppers, for entropy by hand; the target is `buys`."""
    return _written_out(
        ["member", "came_from", "basket", "buys"],
        [
            ("yes", "search", "full", "yes", 3),
            ("yes", "advert", "empty", "yes", 1),
            ("yes", "advert", "empty", "no", 1),
            ("no", "search", "full", "yes", 2),
            ("no", "advert", "full", "yes", 1),
            ("no", "search", "empty", "no", 2),
        ],
    )


def _loans() -> pl.DataFrame:
    """30 synthetic loans, for comparing two splits; the target is `written_off`."""
    loans = _written_out(
        ["is_low", "residence", "written_off"],
        [
            *((True, "own", "yes", 5), (True, "rent", "yes", 3), (True, "other", "yes", 4)),
            *((False, "own", "yes", 2), (False, "rent", "yes", 1), (False, "other", "yes", 1)),
            *((False, "own", "no", 1), (False, "rent", "no", 5), (False, "other", "no", 7)),
            (True, "rent", "no", 1),
        ],
    )
    rng, low = np.random.default_rng(3), loans["is_low"].to_numpy()
    balance = np.where(low, rng.integers(8, 48, 30), rng.integers(53, 140, 30)) * 1000
    age = rng.normal(np.where(loans["written_off"] == "yes", 38, 47), 10).clip(21, 75).astype(int)
    return loans.select(balance=balance, age=age, residence="residence", written_off="written_off")


def _credit() -> pl.DataFrame:
    """18 synthetic applicants with only categories, for ID3; the target is `risk`."""
    return _written_out(
        ["repayments", "job", "savings", "owns_home", "risk"],
        [
            ("missed", "steady", "some", "no", "high", 2),
            ("missed", "casual", "none", "yes", "high", 1),
            ("missed", "none", "some", "no", "high", 2),
            ("on time", "steady", "none", "yes", "low", 2),
            ("on time", "steady", "some", "no", "low", 2),
            ("on time", "casual", "some", "yes", "low", 1),
            ("on time", "casual", "none", "yes", "medium", 1),
            ("on time", "none", "some", "no", "medium", 1),
            ("no record", "steady", "some", "yes", "medium", 2),
            ("no record", "casual", "some", "no", "medium", 1),
            ("no record", "steady", "none", "no", "high", 1),
            ("no record", "none", "none", "yes", "high", 2),
        ],
    )


def _clickstream() -> pl.DataFrame:
    """450 synthetic visits to a web shop, for pictures; the target is `purchased`."""
    rng, rows = np.random.default_rng(11), 450
    kind = rng.choice(3, rows, p=[0.4, 0.33, 0.27])  # Passing by, browsing, and reading closely.
    pages = rng.normal(np.array([7, 26, 14])[kind], np.array([3, 5, 4])[kind]).clip(1).round()
    minutes = rng.normal(np.array([4, 10, 21])[kind], np.array([2, 3, 4])[kind]).clip(0.2)
    returning = rng.random(rows) < 0.4
    odds = 0.3 * minutes + 0.1 * pages + 0.8 * returning - 5.7
    return pl.DataFrame(
        {
            "pages": pages.astype(int),
            "minutes": minutes.round(1),
            "returning": np.where(returning, "yes", "no"),
            "device": rng.choice(["phone", "laptop", "tablet"], rows, p=[0.5, 0.4, 0.1]),
            "purchased": np.where(rng.random(rows) < 1 / (1 + np.exp(-odds)), "yes", "no"),
        }
    )


EXAMPLES: dict[str, Callable[[], pl.DataFrame]] = {
    "churn": _churn,
    "shoppers": _shoppers,
    "loans": _loans,
    "credit": _credit,
    "clickstream": _clickstream,
}


def example(name: str = "churn") -> pl.DataFrame:
    """A synthetic example table."""
    require_choice("The example", name, EXAMPLES)
    return EXAMPLES[name]()
