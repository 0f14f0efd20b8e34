"""Every speed figure, as Markdown tables: uv run python benchmarks/run.py [PART...]"""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

PEERS = ("spacr==1.5.1.5", "starplast==0.54.0", "lzgraphs==3.2.0")
BESIDE_A_PEER = ("guides", "discovery", "repertoire", "reading")
ALONE = ("startup", "commands", "server")


def install_peers() -> None:
    """Into a folder of their own, without their dependencies: they are never part of the product."""
    folder = Path(__file__).parent / ".peers"
    subprocess.run(["uv", "pip", "install", "--quiet", "--no-deps", "--target", folder, *PEERS], check=True)


def main(parts: list[str]) -> None:
    if unknown := set(parts) - {*BESIDE_A_PEER, *ALONE}:
        raise SystemExit(
            f"No part named {', '.join(unknown)}. There are: {', '.join(BESIDE_A_PEER + ALONE)}."
        )
    if compared := [part for part in parts if part in BESIDE_A_PEER]:
        install_peers()
        print("| Work | Peer | Screenroom | Ratio |\n|---|---|---|---|")
        for part in compared:
            for work, peer, ours in import_module(part).measure():
                print(f"| {work} | {peer:.3g} s | {ours:.3g} s | {peer / ours:.1f}× |", flush=True)
    for part in (part for part in parts if part in ALONE):
        print("\n| Work | Measured |\n|---|---|")
        for work, figure in import_module(part).measure():
            print(f"| {work} | {figure} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [*BESIDE_A_PEER, *ALONE])
