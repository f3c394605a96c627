"""Imports a project's modules from the checkout, where Python would take them from an installed copy of the project.

Such a copy comes with a dependency, or was there before, and holds nothing of the change.
"""
import os
from importlib.machinery import PathFinder

HERE = os.path.dirname(os.path.abspath(__file__))
LIST = os.path.join(HERE, "own-modules")
STARTED = os.path.getmtime(LIST)


def read(path):
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read().split("\n")
    except OSError:
        return []


OWN = {}
for line in filter(None, read(LIST)):
    distribution, module, folder = line.split("\t")
    OWN.setdefault(module, []).append((distribution, folder))


def is_old_copy(distribution, name, spec):
    """Whether a module was installed as part of a distribution, and not by this check."""
    site = spec.origin
    for _ in range(name.count(".") + 1 + (spec.submodule_search_locations is not None)):
        site = os.path.dirname(site)
    for entry in os.listdir(site) if os.path.isdir(site) else []:
        stem, kind = os.path.splitext(entry)
        if kind not in (".dist-info", ".egg-info") or stem.split("-")[0].lower().replace(".", "_") != distribution:
            continue
        source = os.path.join(site, entry, "direct_url.json")
        if os.path.exists(source) and os.path.getmtime(source) > STARTED:
            return False
        files = read(os.path.join(site, entry, "RECORD"))
        if not files:  # as in a system's packages
            return name in read(os.path.join(site, entry, "top_level.txt")) + [distribution]
        return any(file.startswith(os.path.relpath(spec.origin, site) + ",") for file in files)
    return False


def find_spec(cls, fullname, path=None, target=None, find=PathFinder.find_spec):
    spec = find(fullname, path, target)
    namespace, _, module = fullname.rpartition(".")
    for distribution, folder in OWN.get(module, ()) if spec and spec.has_location else ():
        fits = not namespace or folder.endswith(os.sep + namespace.replace(".", os.sep))
        if fits and is_old_copy(distribution, fullname, spec):
            return find(fullname, [folder], target)  # None, if the change removed it
    return spec


# Not a finder of its own, since pytest puts one before all others that calls this.
PathFinder.find_spec = classmethod(find_spec)
