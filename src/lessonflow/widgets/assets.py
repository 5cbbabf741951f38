"""The widgets' scripts and stylesheets, each sent to the browser once per kernel.

They travel over the kernel's connection, which is the only one that every notebook host provides.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

import ipywidgets
import traitlets

_STATIC_DIRECTORY = Path(__file__).with_name("static")


class _AssetModel(ipywidgets.Widget):  # type: ignore[misc]
    """Pushes one file to the browser, so that a widget can render while the kernel is too busy for a request."""

    asset = traitlets.Dict().tag(sync=True)


_asset_models: dict[str, _AssetModel] = {}


@cache
def _read_build() -> tuple[dict[str, Any], dict[str, str]]:
    """Return the manifest and the text of each file, read together so that an upgrade on disk cannot mix versions."""
    manifest = json.loads((_STATIC_DIRECTORY / "widgets.json").read_text(encoding="utf-8"))
    paths = (_STATIC_DIRECTORY / "widgets").iterdir()
    return manifest, {path.name: path.read_text(encoding="utf-8") for path in paths}


def get_loader_source() -> str:
    """Return the module that anywidget evaluates for each widget."""
    _, sources = _read_build()
    return sources["loader.js"]


def get_asset(name: str) -> dict[str, Any]:
    """Return the file `name` as an `Asset` of src/frontend/shared/kernel/modules.ts."""
    manifest, sources = _read_build()
    return {"name": name, "source": sources[name], "imports": manifest["imports"].get(name, [])}


def publish_bundle(bundle_name: str) -> dict[str, Any]:
    """Send the files for the first render, and return a `Bundle` of src/frontend/shared/kernel/modules.ts."""
    manifest, _ = _read_build()
    entry = manifest["entries"][bundle_name]
    names = [entry["style"], entry["script"], *entry["dependencies"]]
    for name in names:
        # `comm` is None after `ipywidgets.Widget.close_all()`.
        if name not in _asset_models or _asset_models[name].comm is None:
            _asset_models[name] = _AssetModel(asset=get_asset(name))
    model_ids = {name: _asset_models[name].model_id for name in names}
    return {"script": entry["script"], "style": entry["style"], "modelIds": model_ids}
