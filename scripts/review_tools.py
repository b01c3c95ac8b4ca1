"""Installs the programs that test `tenon review` in CI: actionlint and reviewdog."""

from pathlib import Path

from local_tools import exit_plainly, find_program, provide, run_quietly

REVIEWDOG = "github.com/reviewdog/reviewdog/cmd/reviewdog@v0.20.3"


def actionlint() -> Path:
    return find_program("actionlint", "actionlint=1.7", "install it")


def reviewdog() -> Path:
    def install(folder: Path) -> None:
        go = find_program("go", "go-nocgo", "install Go")
        unoptimised = "-gcflags=all=-N -l"  # which builds faster
        env = {"GOBIN": str(folder), "CGO_ENABLED": "0"}
        run_quietly("go install", [go, "install", unoptimised, REVIEWDOG], env)

    return provide("programs/reviewdog", REVIEWDOG, install) / "reviewdog"


def main() -> None:
    print(actionlint(), reviewdog(), sep="\n")


if __name__ == "__main__":
    exit_plainly(main)
