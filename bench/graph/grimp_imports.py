"""Prints, as JSON, what grimp finds that each module of a package imports."""

import json
import sys

import grimp

sys.path.insert(0, ".")
graph = grimp.build_graph(sys.argv[1], cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
json.dump({module: sorted(imported) for module, imported in imports.items()}, sys.stdout)
