"""Installs the tests' Node packages, and prints the folder of `node` and then that of the packages."""

from pathlib import Path

from local_tools import exit_plainly, node_packages


def main() -> None:
    manifest = Path(__file__).parents[1] / "tests" / "node" / "package.json"
    node, folder = node_packages("test", manifest)
    print(node.parent, folder / "node_modules", sep="\n")


if __name__ == "__main__":
    exit_plainly(main)
