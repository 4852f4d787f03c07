from leafwise.cli.process import run_process

raise SystemExit(run_process())
