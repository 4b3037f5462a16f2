"""Sphinx settings. ``make docs`` builds the site in build/docs."""

import importlib
import pkgutil
import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

import sklearn_iaa

project = "sklearn_iaa"
release = sklearn_iaa.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.viewcode",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_templates", "gallery/*.ipynb", "sg_execution_times.rst"]
default_role = "literal"
myst_heading_anchors = 4

# A reference to one of our own names must lead somewhere. Those of other libraries stay
# plain text, since looking them up would need the network.
nitpicky = True
nitpick_ignore_regex = [
    ("py:.*", r"(cleanlab|dask|matplotlib|numpy|pandas|scipy|sklearn|skorch|torch)\..*")
]

autodoc_typehints = "none"
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "filename_pattern": "/plot_",
    "ignore_pattern": r"make_votes\.py",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
}

html_theme = "pydata_sphinx_theme"
html_title = project
html_show_copyright = False
html_show_sourcelink = False
html_sidebars = {"**": ["all-pages"]}
html_theme_options = {"navbar_center": [], "show_toc_level": 2, "footer_start": []}


def write_reference(app: Sphinx, config: Config) -> None:
    """Write a page for each public module, which lists the names in its ``__all__``."""
    found = [module.name for module in pkgutil.iter_modules(sklearn_iaa.__path__)]
    public = [name for name in found if not name.startswith("_") and name != "cli"]
    names = ["sklearn_iaa", *(f"sklearn_iaa.{name}" for name in public)]
    folder = Path(app.srcdir, "reference")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    index = ["API reference", "=============", "", ".. autosummary::", ""]
    index += [f"   {name}" for name in names] + ["", ".. toctree::", "   :hidden:", ""]
    (folder / "index.rst").write_text("\n".join(index + [f"   {name}" for name in names]))
    for name in names:
        module = importlib.import_module(name)
        page = [name, "=" * len(name), "", f".. automodule:: {name}", ""]
        page += [".. autosummary::", "   :toctree: names", "   :nosignatures:", ""]
        page += [f"   {each}" for each in module.__all__ if callable(getattr(module, each))]
        (folder / f"{name}.rst").write_text("\n".join(page))


def skip_foreign(app: Sphinx, what: str, name: str, member: Any, *_: Any) -> bool | None:
    """Leave what scikit-learn, skorch and torch hand down to their own manuals."""
    module = getattr(getattr(member, "fget", member), "__module__", None) or ""
    return None if module.startswith("sklearn_iaa") else True


def resolve_in_package(app: Sphinx, env: Any, node: Any, content: Any) -> Any:
    """Let a docstring in any module write ``Annotations`` or ``audit.accuracy``."""
    if node.get("refdomain") != "py":
        return None
    target = f"sklearn_iaa.{node['reftarget']}"
    return env.get_domain("py").resolve_xref(
        env, node["refdoc"], app.builder, node["reftype"], target, node, content
    )


def setup(app: Sphinx) -> None:
    """Connect the functions above."""
    app.connect("config-inited", write_reference)
    app.connect("autodoc-skip-member", skip_foreign)
    app.connect("missing-reference", resolve_in_package)
