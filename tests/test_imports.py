from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions count too. The package's own file is the list of public names, which loads on demand."""
    graph = grimp.build_graph("cdmix", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules - {"cdmix"}}
    assert "cdmix.runtime.disk_cache" in imports["cdmix.runtime.jit"]
    TopologicalSorter(imports).prepare()  # Raises an error that names the circle.
