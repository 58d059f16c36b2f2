"""Copies the licences of conda packages into a folder. Usage: FOLDER CONDA_META_JSON..."""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path


def licence_files(record: dict[str, str], prefix: Path) -> list[Path]:
    """Find the texts where conda keeps them, or where GCC's run-time libraries install theirs."""
    info = Path(record["extracted_package_dir"]) / "info"
    files = [path for path in (info / "licenses").rglob("*") if path.is_file()]
    return files or [prefix / name for name in record["files"] if "licenses/" in name]


def main() -> None:
    """Write one folder for each package, and an index."""
    folder = Path(sys.argv[1])
    index = []
    for path in sorted({Path(name) for name in sys.argv[2:]}):
        record = json.loads(path.read_text(encoding="utf-8"))
        files = licence_files(record, path.parent.parent)
        if not files:
            sys.exit(f"error: {record['name']} comes without the text of its licence")
        (folder / record["name"]).mkdir()
        for number, file in enumerate(files):
            shutil.copyfile(file, folder / record["name"] / f"{number + 1}-{file.name}")
        index.append(f"{record['name']} {record['version']}: {record['license']}\n")
    (folder / "INDEX").write_text("".join(index), encoding="utf-8")


if __name__ == "__main__":
    main()
