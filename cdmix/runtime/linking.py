"""Compiling a function that only compiled code calls.

numba optimises each function together with all that it calls, and makes machine code of the whole. A kernel that lies
five calls deep is so treated six times, and only the outermost copy is ever run. Here it is treated once.
"""

from typing import Any

from llvmlite.binding import Linkage, parse_assembly
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _ForLinking(JITCodeLibrary):  # type: ignore[misc]
    _final_module: Any

    def _optimize_final_module(self) -> None:
        """Keep the code as it is, for callers. If a later numba renames this step, compiling only takes longer."""
        code = self._shared_module = self._final_module
        for function in code.functions:
            if function.linkage == Linkage.external and not function.is_declaration:
                function.linkage = Linkage.linkonce_odr  # A caller may get it by several routes.
        filled_by_numba = (str(each) for each in code.global_variables if each.linkage == Linkage.common)
        self._final_module = parse_assembly("\n".join(filled_by_numba))


class InnerCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
