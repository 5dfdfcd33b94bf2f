"""Guards against compiled modules that are older than their Cython sources."""

import hashlib
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Of the workflow and the published baselines: in a wheel their copies, and else the checkout.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").exists() else PACKAGE.parents[1]


class StaleBuildError(ImportError):
    pass


def cython_sources(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if p.suffix in (".pyx", ".pxd", ".pxi", ".h"))


def source_digest() -> str:
    digest = hashlib.sha256()
    for folder in ("analysis/cuts", "graphs", "training", "training/engines/native/kernels"):
        for path in cython_sources(PACKAGE / folder):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def require_current_build() -> None:
    built = PACKAGE / "compiled.sha256"
    if not built.exists() or built.read_text() != source_digest():
        raise StaleBuildError(
            f"the Cython sources in {PACKAGE} differ from the compiled modules; "
            "rebuild them with `make setup`"
        )
