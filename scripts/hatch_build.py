"""Build the widgets' JavaScript, download the search model, and include the presets and notebooks in the wheel."""

import os
import shutil
import subprocess
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SEARCH_MODEL = "minishlab/potion-base-8M"
SEARCH_MODEL_REVISION = "bf8b056651a2c21b8d2565580b8569da283cab23"
SEARCH_MODEL_FILES = ("README.md", "config.json", "tokenizer.json", "model.safetensors")
MAX_TIMEOUT_SECONDS = 86_400


class AssetBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError("Building lessonflow from source requires Node.js 26 or later, and npm is not on PATH.")
        root = Path(self.root)
        for command in (["ci"], ["run", "build"]):
            subprocess.run([npm, *command], cwd=root / "src/frontend", check=True)
        self.download_search_model(root / "src/lessonflow/files/search_model")
        if version != "editable":
            for path in (*root.glob("presets/*"), *root.glob("notebooks/*.ipynb")):
                build_data["force_include"][str(path)] = f"lessonflow/{path.parent.name}/{path.name}"

    def download_search_model(self, directory: Path) -> None:
        """It ships in the wheel, so that a search uses no network."""
        if all((directory / name).exists() for name in SEARCH_MODEL_FILES):
            return
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import constants, hf_hub_download

        # A huge value that stands for "never" overflows when the client connects.
        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_SECONDS)
        constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, MAX_TIMEOUT_SECONDS)
        try:
            paths = [hf_hub_download(SEARCH_MODEL, name, revision=SEARCH_MODEL_REVISION) for name in SEARCH_MODEL_FILES]
        except Exception as error:
            effect = "search will use keywords only, and the guided review will not learn"
            self.app.display_warning(f"{SEARCH_MODEL} was not downloaded, so {effect}: {error}")
            return
        directory.mkdir(exist_ok=True)
        for name, path in zip(SEARCH_MODEL_FILES, paths, strict=True):
            shutil.copyfile(path, directory / name)
