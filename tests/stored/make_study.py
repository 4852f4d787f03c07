"""Store a workbench study with an edited tree, for every later version to open.

Run it with the release to record, as `python tests/stored/make_study.py NAME`.
"""

import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx

import leafwise as lw

STUDY = "/study/churn"


def post_and_wait(client, page, **fields):
    assert "go" in client.post(f"{STUDY}/{page}", data=fields).json()
    while client.get(f"{STUDY}/task").json():
        pass


def list_node_keys(client):
    page = client.get(f"{STUDY}/tree").text
    return list(dict.fromkeys(re.findall(r"node=([0-9a-f]{12})", page)))


def build_study(client):
    client.post("/start", data={"data": "churn.csv"})
    post_and_wait(client, "data/columns", column="region", use="never")
    post_and_wait(client, "analysis", target="churned")
    post_and_wait(client, "models", kind="tree", stakes="top", top=25)
    root = list_node_keys(client)[0]
    post_and_wait(client, "tree", do="clear", node=root)
    post_and_wait(client, "tree", do="split", node=root, column="contract")
    _, first, second = list_node_keys(client)
    post_and_wait(client, "tree", do="split", node=first, column="joined")
    post_and_wait(client, "tree", do="name", node=second, name="Named by hand")
    post_and_wait(client, "tree", do="fold", node=first)
    post_and_wait(client, "tree", do="use", node=root)
    post_and_wait(client, "score", data="churn.csv")


if __name__ == "__main__":
    directory = Path(__file__).with_name(sys.argv[1]) / "workbench"
    directory.mkdir()
    lw.example()[:300].write_csv(directory / "churn.csv")
    command = [sys.executable, "-m", "leafwise", "serve", directory, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http\S+", server.stdout.readline())[0]
            base_url = url.partition("/?")[0]
            with httpx.Client(base_url=base_url, trust_env=False, timeout=120) as client:
                client.get(url)
                build_study(client)
        finally:
            server.send_signal(signal.SIGINT)
