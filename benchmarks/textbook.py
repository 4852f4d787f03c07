"""C4.5 beside Weka's J48, and the audit on 500 rules."""

import subprocess
from pathlib import Path

import numpy as np
from harness import DATA, race, report

import leafwise as lw

WEKA = Path("/usr/share/java/weka.jar")


def c45(name):
    """Both start from rows in memory. Weka's JVM is warm."""
    table, timer = lw.read(DATA / name), Path(__file__).with_name("J48Time.java")
    times, models = race({"leafwise": lambda: lw.Tree.c45().fit(table, table.columns[-1].name)})
    said = subprocess.run(
        ["java", "-cp", WEKA, timer, DATA / name], capture_output=True, check=True
    )
    times["Weka J48"], leaves = map(float, said.stdout.split())
    remarks = {"leafwise": f"{models['leafwise'].size} leaves", "Weka J48": f"{leaves:.0f} leaves"}
    report(f"C4.5, {name}", times, remarks)


def random_rules(count, columns, conditions, outcomes):
    rng = np.random.default_rng(0)

    def condition(column):
        if column % 2:
            return f"c{column} IN ({', '.join(rng.choice(list('abcdef'), 2, replace=False))})"
        return f"x{column} {rng.choice(['<=', '>'])} {rng.integers(100)}"

    tests = (map(condition, rng.choice(columns, conditions, replace=False)) for _ in range(count))
    return "\n".join(f"IF {' AND '.join(test)} THEN y = {rng.integers(outcomes)}" for test in tests)


def main():
    for name in ("churn.arff", "arff/credit-g.arff"):
        if WEKA.exists() and (DATA / name).exists():
            c45(name)
    files = {
        "a tree's": lw.Tree.cart(max_leaves=500).fit("example:churn", "churned").to_rules(),
        "random, of two outcomes": random_rules(500, 12, 3, 2),
        "random, all agreeing": random_rules(500, 20, 4, 1),
    }
    print("\nAuditing 500 rules")
    for name, text in files.items():
        times, audits = race({name: lambda text=text: lw.audit(text)}, rounds=2)
        undecided = sum(fault.kind == "undecided" for fault in audits[name].faults)
        found = f"{len(audits[name].faults)} faults, {undecided} undecided"
        print(f"  {name:<26}{times[name]:9.3f} s   {found}")
