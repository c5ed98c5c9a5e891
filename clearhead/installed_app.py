"""A wheel installs this as `function_app`. Importing that name gives the real one, from the tree that it carries."""

import importlib
import sys

from clearhead.__main__ import put_app_on_path

if __name__ == "function_app":
    put_app_on_path()
    del sys.modules[__name__]
    importlib.import_module(__name__)
