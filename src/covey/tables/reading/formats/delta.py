"""Which of the Parquet files in a versioned table's folder are its rows today."""

import json
from pathlib import Path
from urllib.parse import unquote

from covey.errors import CoveyError


def current_files(folder: Path) -> set[Path] | None:
    """The files that hold a versioned table's rows now. None if the folder is no such table.

    Such a folder also keeps the files of its earlier versions, whose rows would count twice.
    """
    if (folder / ".hoodie").is_dir() or any((folder / "metadata").glob("*.metadata.json")):
        raise _needs_export(folder, "a Hudi or Iceberg table")
    if not (folder / "_delta_log").is_dir():
        return None
    commits = sorted((folder / "_delta_log").glob("[0-9]" * 20 + ".json"))
    if not commits or int(commits[-1].stem) != len(commits) - 1:
        raise _needs_export(folder, "a Delta table whose log was cut at a checkpoint")
    files: set[Path] = set()
    try:
        for commit in commits:
            actions = list(map(json.loads, commit.read_bytes().strip().splitlines()))
            for action in actions:
                settings = action.get("metaData", {}).get("configuration", {})
                renamed = settings.get("delta.columnMapping.mode", "none") != "none"
                if renamed or action.get("add", {}).get("deletionVector"):
                    raise _needs_export(folder, "a Delta table with deletion vectors or aliases")
            files -= {folder / unquote(a["remove"]["path"]) for a in actions if "remove" in a}
            files |= {folder / unquote(a["add"]["path"]) for a in actions if "add" in a}
    except CoveyError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise _needs_export(folder, "a Delta table whose log is damaged") from None
    return files


def _needs_export(folder: Path, what: str) -> CoveyError:
    return CoveyError(
        f"{folder.name} is {what}, so its files are not just its rows; "
        "export the table to plain Parquet files first"
    )
