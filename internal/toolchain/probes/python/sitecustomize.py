"""Python loads this at its start. It keeps imports to the checkout, and waits for unittest to record its results."""
import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


class Watcher:
    def find_spec(self, name, path=None, target=None):
        spec = name == "unittest" and HERE in sys.path and importlib.machinery.PathFinder.find_spec(name)
        if not spec:
            return None
        load = spec.loader.exec_module

        def exec_module(module):
            sys.meta_path.remove(self)
            load(module)
            import powermode_unittest

            powermode_unittest.observe(module)

        spec.loader.exec_module = exec_module
        return spec


if "POWERMODE_RESULTS" in os.environ:
    sys.meta_path.insert(0, Watcher())

if os.path.exists(os.path.join(HERE, "own-modules")):
    import powermode_checkout  # noqa: F401

later = sys.path[[os.path.abspath(path) for path in sys.path].index(HERE) + 1 :]
shadowed = importlib.machinery.PathFinder.find_spec("sitecustomize", later)
if shadowed:
    shadowed.loader.exec_module(importlib.util.module_from_spec(shadowed))
